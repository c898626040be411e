#include "harness/verdict/hang_places.h"

enum {
    SHOWN_THREADS = 3, /* This many threads of each process are shown. */
    SHOWN_PLACES = 64,
};

/*
 * The threads of CUDA and of libraries wait all the time, so only the program's own are of
 * interest.
 */
static bool runs_own_code(const struct wait *wait)
{
    FOR_EACH (frame, wait->stack.frames)
        if (frame->is_python || (frame->file && !wait->stack.in_python))
            return true;
    return wait->stack.entry != NULL;
}

static void add_waits(const struct process *process, struct finding *finding)
{
    text_list places = {0};

    FOR_EACH (wait, process->waits) {
        const char *place = stack_key(&wait->stack, false);

        if ((!wait->is_first_thread && !runs_own_code(wait)) || list_has(&places, place) ||
            places.count == SHOWN_THREADS)
            continue;
        PUSH(places, place);
        PUSH(finding->related,
             (struct related){format("%s%s %s%s%s", wait->is_first_thread ? "" : "a thread of ",
                                     process_label(process), wait->is_busy ? "runs" : "waits",
                                     wait->call ? " in " : "", wait->call ? wait->call : ""),
                              &wait->stack, process});
    }
}

/* A process that has ended is listed too, because the others may be waiting for it. */
static void add_end(const struct run *run, const struct process *process, struct finding *finding)
{
    const struct site *fault = run_last_fault(run, process);

    if (process->ending.type == ENDED_BY_EXIT || process->ending.type == ENDED_BY_SIGNAL)
        PUSH(finding->related,
             (struct related){format("%s had ended (%s)%s", process_label(process),
                                     ending_text(process->ending), fault ? " after a fault" : ""),
                              fault ? &fault->stack : NULL, process});
}

void hang_places_add(const struct run *run, struct finding *finding, struct verdict *verdict)
{
    bool waits_in_cuda = false;

    if (run->timed_out && !run->cut_short)
        add_once(&verdict->unchecked,
                 format("whether the hang ends after more than %s. If the program means to wait so "
                        "long, give it a longer --timeout",
                        format_duration(run->timeout)));
    if (run_looping_site(run) && run_cuda_processes(run) == 1 && !run_met_sticky_error(run))
        return;
    if (run->tracing_refusal)
        PUSH(verdict->unchecked, format("where the processes wait, because ptrace failed: %s",
                                        strerror(run->tracing_refusal)));
    FOR_EACH (process, run->processes)
        waits_in_cuda |= process->used_cuda && process->waits.count;
    FOR_EACH (process, run->processes) {
        if (finding->related.count >= SHOWN_PLACES)
            break;
        if (process->used_cuda || process->rank != NO_RANK || !waits_in_cuda)
            add_waits(process, finding);
        if (process->used_cuda)
            add_end(run, process, finding);
    }
}
