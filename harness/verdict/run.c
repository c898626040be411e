#include "harness/verdict/run.h"

#include <string.h>

uint64_t run_faults_fired(const struct run *run)
{
    uint64_t fired = 0;

    FOR_EACH (rule, run->rules)
        fired += rule->fired;
    return fired;
}

size_t run_cuda_processes(const struct run *run)
{
    size_t count = 0;

    FOR_EACH (process, run->processes)
        count += process->used_cuda;
    return count;
}

const struct site *run_last_fault(const struct run *run, const struct process *process)
{
    const struct site *last = NULL;

    FOR_EACH (each, run->processes) {
        if (process && each != process)
            continue;
        FOR_EACH (site, each->sites)
            if ((*site)->faults.last_at > (last ? last->faults.last_at : 0))
                last = *site;
    }
    return last;
}

const char *process_name(const struct process *process)
{
    return process->has_namesakes ? format("%s#%u", process->name, process->ordinal)
                                  : process->name;
}

const char *process_label(const struct process *process)
{
    const char *name = process_name(process);
    return process->rank == NO_RANK ? name : format("%s (rank %d)", name, process->rank);
}

const char *ending_text(struct ending ending)
{
    switch (ending.type) {
    case ENDED_BY_EXIT:
        return format("exit %d", ending.code);
    case ENDED_BY_SIGNAL:
        return sigabbrev_np(ending.code) ? format("SIG%s", sigabbrev_np(ending.code))
                                         : format("signal %d", ending.code);
    case ENDED_BY_EXEC:
        return "replaced by exec";
    case ENDED_BY_HARNESS:
        return "killed by cufault";
    default:
        return "ended without exiting";
    }
}

const char *site_call_name(const struct site *site)
{
    const char *entry = site->stack.entry;
    return starts_with(entry, "cuda") ? entry : calls[site->call].name;
}

const char *site_key(const struct site *site)
{
    return format("%s %d\n%s", calls[site->call].name, site->class, stack_key(&site->stack, false));
}
