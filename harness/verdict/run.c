#include "harness/verdict/run.h"

#include <signal.h>
#include <string.h>

#include "common/sizes.h"

uint64_t run_refusals(const struct run *run)
{
    uint64_t count = 0;

    FOR_EACH (process, run->processes)
        FOR_EACH (site, process->sites)
            count += refusal_count((*site)->refusals);
    return count;
}

uint64_t run_armed_faults(const struct run *run)
{
    uint64_t count = 0;

    FOR_EACH (process, run->processes)
        FOR_EACH (site, process->sites)
            count += (*site)->armed_faults;
    return count;
}

uint64_t run_faults_fired(const struct run *run)
{
    uint64_t fired = run_refusals(run) + run_armed_faults(run);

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

const struct process *run_process(const struct run *run, uint32_t index)
{
    FOR_EACH (process, run->processes)
        if (process->index == index)
            return process;
    return NULL;
}

uint64_t site_last_failed_at(const struct site *site)
{
    uint64_t time = site ? site->faults.last_at : 0;

    for (int cause = 0; site && cause < REFUSAL_CAUSES; cause++)
        time = most(time, site->refusals[cause].last_at);
    return time;
}

const struct site *run_last_fault(const struct run *run, const struct process *process)
{
    const struct site *last = NULL;

    FOR_EACH (each, run->processes) {
        if (process && each != process)
            continue;
        FOR_EACH (site, each->sites)
            if (site_last_failed_at(*site) > site_last_failed_at(last))
                last = *site;
    }
    return last;
}

uint64_t site_failures(const struct site *site)
{
    return site->faults.count + refusal_count(site->refusals);
}

const struct site *run_looping_site(const struct run *run)
{
    enum {
        FAILURES_OF_A_LOOP = 3
    };

    FOR_EACH (process, run->processes)
        FOR_EACH (site, process->sites)
            if (run->timed_out && site_failures(*site) >= FAILURES_OF_A_LOOP &&
                site_last_failed_at(*site) >= run->late_faults_from)
                return *site;
    return NULL;
}

bool run_saw_api(const struct run *run, enum api api)
{
    FOR_EACH (process, run->processes)
        if (process->apis_seen >> api & 1)
            return true;
    return false;
}

bool process_shows_releases(const struct process *process, const struct site *site)
{
    return !(process->releases_bypassed >> call_api(site->call) & 1);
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
    case ENDED_ON_REQUEST:
        return "stopped on request";
    case ENDED_BY_HARNESS:
        return "killed by cufault";
    default:
        return "ended without exiting";
    }
}

bool site_makes_objects(const struct site *site)
{
    return class_allocates(site->class) || call_makes_object(site->call);
}

const char *site_call_name(const struct site *site)
{
    return stack_call_name(&site->stack, site->call);
}

const char *site_key(const struct site *site)
{
    return format("%s %d\n%s", calls[site->call].name, site->class, stack_key(&site->stack, false));
}

const char *output_tail(const struct output *output)
{
    enum {
        LONGEST = 2 << 10
    };

    if (output->size <= LONGEST)
        return format("%s", output->size ? output->text : "");

    const char *start = output->text + output->size - LONGEST;
    const char *line_end = strchr(start, '\n');
    return format("%s", line_end && line_end[1] ? line_end + 1 : start);
}

bool is_dismissal(int signal)
{
    return signal == SIGTERM || signal == SIGKILL || signal == SIGPIPE || signal == SIGINT ||
           signal == SIGHUP;
}
