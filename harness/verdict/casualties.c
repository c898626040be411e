/*
 * A process that something else killed, such as the kernel when memory ran out, behind a launcher
 * that took no notice. What it would have done is missing from its run, so a pass means little.
 */
#include <signal.h>

#include "harness/verdict/checks.h"

static bool was_killed(const struct process *process)
{
    return (process->ending.type == ENDED_BY_SIGNAL && process->ending.code == SIGKILL) ||
           (process->used_cuda && process->ending.type == ENDED_UNSEEN);
}

static size_t count_survivors(const struct run *run)
{
    size_t count = 0;

    FOR_EACH (process, run->processes)
        count += process->used_cuda && !was_killed(process);
    return count;
}

static bool is_earlier(const struct site_faults *faults, uint64_t time)
{
    return faults->count && faults->first_time <= time;
}

static bool has_failed_a_call_by(const struct run *run, uint64_t time)
{
    bool failed = run_armed_faults(run);

    FOR_EACH (process, run->processes) {
        FOR_EACH (site, process->sites) {
            failed |= is_earlier(&(*site)->faults, time);
            for (int cause = 0; cause < REFUSAL_CAUSES; cause++)
                failed |= is_earlier(&(*site)->refusals[cause], time);
        }
    }
    return failed;
}

/* NULL if there is none. After a fault, killing a worker may be the program's own answer to it. */
static const char *name_casualty(const struct run *run)
{
    bool knows_of_one = false;

    FOR_EACH (process, run->processes) {
        if (was_killed(process) && !has_failed_a_call_by(run, process->ended_at))
            return process_label(process);
        knows_of_one |= was_killed(process);
    }
    return !knows_of_one && run->gaps & GAP_KILLED_EARLY ? "a new process" : NULL;
}

static void compare(const struct run *run, const char *name, const struct run *other,
                    struct verdict *verdict)
{
    const char *casualty =
        count_survivors(run) < count_survivors(other) ? name_casualty(run) : NULL;

    if (casualty)
        PUSH(verdict->doubts, format("%s was killed in the %s before any fault hit it, so part of "
                                     "the program is untested; the machine may be short of memory",
                                     casualty, name));
}

bool check_repeat_is_whole(const struct run *baseline, const struct run *repeat,
                           struct verdict *verdict)
{
    size_t before = verdict->doubts.count;

    compare(repeat, "repeated baseline", baseline, verdict);
    return verdict->doubts.count == before;
}

void check_casualties(const struct evidence *evidence, struct verdict *verdict)
{
    if (!evidence->baseline || verdict->outcome != OUTCOME_RECOVERED)
        return;
    compare(evidence->baseline, "baseline", evidence->run, verdict);
    compare(evidence->run, "faulted run", evidence->baseline, verdict);
}
