/* Says what the injector could not see or record. */
#include "common/python.h"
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
        PUSH(verdict->unchecked, "calls to a library of which too many copies are loaded");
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
                         format("%s, because some code uses a version or a copy of %s that has no "
                                "hooks",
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

/*
 * Python code reaches CUDA through a few native stacks. Without its frames, many places in the
 * program count as one site, and a series of runs tries only the first calls of that site.
 */
static void check_unread_python(const struct evidence *evidence, struct verdict *verdict)
{
    text_list versions = {0};

    FOR_EACH (process, evidence->run->processes)
        if (lacks_python_frames(process))
            add_once(&versions,
                     process->python_version ? process->python_version : "that is embedded");
    FOR_EACH (version, versions) {
        const char *reason = format("cufault reads the frames of " PYTHON_VERSIONS
                                    ", and could not read those of this Python %s",
                                    *version);

        if (evidence->campaign == CAMPAIGN_SERIES)
            PUSH(verdict->doubts, format("Python's call sites cannot be told apart: %s", reason));
        else
            PUSH(verdict->notes, (struct remark){
                                     .kind = "python",
                                     .message = format("native frames only: %s", reason),
                                 });
    }
}

void check_blind_spots(const struct evidence *evidence, struct verdict *verdict)
{
    note_bypasses(evidence->run, verdict);
    check_unread_python(evidence, verdict);
}
