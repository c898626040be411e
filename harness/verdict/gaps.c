/* Says what the injector could not see or record. */
#include "harness/verdict/checks.h"

void check_gaps(const struct evidence *evidence, struct verdict *verdict)
{
    unsigned gaps = evidence_gaps(evidence);

    if (gaps & (GAP_RECORDS | GAP_UNANSWERED))
        PUSH(verdict->doubts, "the records are incomplete: one of cufault's tables is full, or "
                              "/dev/shm, memory or file descriptors ran out");
    if (gaps & GAP_SPANS)
        PUSH(verdict->unchecked, "which calls failed: they are too many to list, so the replay "
                                 "plan keeps the rules and the seed");
    if (gaps & GAP_UNROUTED)
        PUSH(verdict->unchecked, "calls to driver function versions that cufault has no hook for");
    if (gaps & GAP_SECOND_COPY)
        PUSH(verdict->unchecked, "calls to a second copy of a library, looked up with dlsym()");
    if (gaps & GAP_GRAPH_MEMORY)
        PUSH(verdict->unchecked, "leaks of memory that graphs allocate");
    if (evidence->plan->backend == BACKEND_SIM)
        PUSH(verdict->unchecked, "kernels and library maths do not run on the simulated device");
}

static void note_bypasses(const struct run *run, struct verdict *verdict)
{
    FOR_EACH (process, run->processes)
        for (enum api api = 0; api < API_COUNT; api++)
            if (process->apis_bypassed >> api & 1)
                add_once(&verdict->unchecked,
                         format("%s, because some code was built without linking %s, or with a "
                                "version that has no hooks",
                                api == API_RUNTIME
                                    ? "stale errors"
                                    : format("some calls and handles of %s", api_names[api]),
                                api == API_RUNTIME ? "the runtime" : "it"));
}

static bool lacks_python_frames(const struct process *process)
{
    bool in_python = false;

    FOR_EACH (site, process->sites) {
        if ((*site)->stack.has_python_frames)
            return false;
        in_python |= (*site)->stack.in_python;
    }
    return in_python;
}

static void note_unread_python(const struct run *run, struct verdict *verdict)
{
    text_list versions = {0};

    FOR_EACH (process, run->processes)
        if (lacks_python_frames(process))
            add_once(&versions,
                     process->python_version ? process->python_version : "that is embedded");
    FOR_EACH (version, versions)
        PUSH(
            verdict->notes,
            (struct remark){
                .kind = "python",
                .message = format("native frames only: cufault reads those of CPython 3.10 to 3.13 "
                                  "with the GIL, not of this Python %s",
                                  *version),
            });
}

void check_blind_spots(const struct evidence *evidence, struct verdict *verdict)
{
    note_bypasses(evidence->run, verdict);
    note_unread_python(evidence->run, verdict);
}
