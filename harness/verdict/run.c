#include "harness/verdict/run.h"

#include <signal.h>
#include <stdlib.h>

#include "common/clock.h"
#include "common/sizes.h"
#include "harness/util/signal_names.h"

#define SHORTEST_LOOP (100 * MILLISECOND)

enum {
    FAILURES_OF_A_LOOP = 3,
    FAILURES_PER_SUCCESS = 20,
};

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

bool run_asked_again(const struct run *run)
{
    FOR_EACH (process, run->processes) {
        unsigned failed = 0;
        unsigned granted = 0;

        FOR_EACH (site, process->sites) {
            unsigned class = class_takes_memory((*site)->class) ? 1U << (*site)->class : 0;

            failed |= (*site)->faults.count ? class : 0;
            granted |= (*site)->sizes.count_after_failure ? class : 0;
        }
        if (failed & granted)
            return true;
    }
    return false;
}

bool run_met_sticky_error(const struct run *run)
{
    FOR_EACH (process, run->processes)
        if (process->sticky_status)
            return true;
    return false;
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

struct site_faults site_extremes(const struct site *site)
{
    struct site_faults most = site ? site->faults : (struct site_faults){0};

    for (int cause = 0; site && cause < REFUSAL_CAUSES; cause++) {
        const struct site_faults *refused = &site->refusals[cause];

        if (refused->count && (!most.count || refused->first_time < most.first_time))
            most.first_time = refused->first_time;
        most.count += refused->count;
        most.last_at = max_u64(most.last_at, refused->last_at);
        most.last_time = max_u64(most.last_time, refused->last_time);
        most.size = max_u64(most.size, refused->size);
    }
    return most;
}

const struct site *run_last_fault(const struct run *run, const struct process *process)
{
    const struct site *last = NULL;

    FOR_EACH (each, run->processes) {
        if (process && each != process)
            continue;
        FOR_EACH (site, each->sites)
            if (site_extremes(*site).last_at > site_extremes(last).last_at)
                last = *site;
    }
    return last;
}

uint64_t site_failures(const struct site *site)
{
    return site->faults.count + refusal_count(site->refusals);
}

bool process_was_stopped(const struct process *process)
{
    int signal = process->ending.code;

    if (process->has_met_an_alarm)
        return true;
    return process->ending.type == ENDED_BY_SIGNAL && !process->was_asked_to_stop &&
           ((is_dismissal(signal) && signal != SIGPIPE) || signal == SIGALRM || signal == SIGXCPU);
}

/* A loop has gone on for a while, and has failed a call in the later half of that time. */
static bool was_failing_until(const struct site_faults *faults, uint64_t end)
{
    return faults->count >= FAILURES_OF_A_LOOP && end > faults->first_time + SHORTEST_LOOP &&
           faults->last_time - faults->first_time >= (end - faults->first_time) / 2;
}

/* A busy worker on a crowded card also keeps failing, but it gets on in between. */
static bool was_retried_in_vain(const struct site *site)
{
    return site_failures(site) >= FAILURES_OF_A_LOOP &&
           site->sizes.count_after_failure * FAILURES_PER_SUCCESS < site_failures(site);
}

const struct site *process_retried_site(const struct process *process)
{
    const struct site *last = NULL;

    FOR_EACH (site, process->sites)
        if (was_retried_in_vain(*site) &&
            site_extremes(*site).last_at > site_extremes(last).last_at)
            last = *site;
    return last;
}

const struct site *process_looping_site(const struct process *process)
{
    FOR_EACH (site, process->sites) {
        bool loops = was_failing_until(&(*site)->faults, process->ended_at);

        for (int cause = 0; cause < REFUSAL_CAUSES; cause++)
            loops |= was_failing_until(&(*site)->refusals[cause], process->ended_at);
        if (loops && process_was_stopped(process) && was_retried_in_vain(*site))
            return *site;
    }
    return NULL;
}

/* Returns the site of the sticky error that a process kept running into until the timeout. */
static const struct site *sticky_loop_site(const struct run *run, const struct process *process)
{
    bool loops = process->sticky_failures >= FAILURES_OF_A_LOOP &&
                 process->last_sticky_at >= run->late_faults_from;

    return loops ? run_last_fault(run, process) : NULL;
}

const struct site *run_looping_site(const struct run *run)
{
    FOR_EACH (process, run->processes) {
        if (process_looping_site(process))
            return process_looping_site(process);
        if (!run->timed_out)
            continue;

        const struct site *looping = sticky_loop_site(run, process);
        FOR_EACH (site, process->sites)
            if (!looping && site_failures(*site) >= FAILURES_OF_A_LOOP &&
                site_extremes(*site).last_at >= run->late_faults_from)
                looping = *site;
        if (looping)
            return looping;
    }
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

bool process_shows_tensors(const struct process *process, const struct cache *cache)
{
    FOR_EACH (site, process->sites)
        if ((*site)->stack.is_tensor && (*site)->eligible_calls &&
            same((*site)->stack.cache->name, cache->name))
            return true;
    return false;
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
        return signal_text(ending.code);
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

const char *site_key_of(enum call_id call, enum call_class class, const struct stack *stack)
{
    return format("%s %d\n%s", calls[call].name, class, stack_key(stack, false));
}

const char *site_key(const struct site *site)
{
    return site->key ? site->key : site_key_of(site->call, site->class, &site->stack);
}

struct bytes output_bytes(const struct output *output)
{
    return output->truncated ? output->whole
                             : (struct bytes){output->text ? output->text : "", output->size};
}

const struct written_file *run_written_file(const struct run *run, const char *path)
{
    /* A file starts with its path, so it compares as a text does. */
    return run->written.count ? bsearch(&path, run->written.items, run->written.count,
                                        sizeof *run->written.items, compare_texts)
                              : NULL;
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

bool run_held_a_signal(const struct run *run)
{
    FOR_EACH (process, run->processes)
        if (process->has_held_a_signal)
            return true;
    return false;
}

static int compare_faults(const void *left, const void *right)
{
    return compare_numbers(((const struct fault *)left)->fired->first_at,
                           ((const struct fault *)right)->fired->first_at);
}

fault_list run_faults(const struct run *run)
{
    fault_list faults = {0};

    FOR_EACH (process, run->processes) {
        FOR_EACH (site, process->sites) {
            if ((*site)->faults.count)
                PUSH(faults, (struct fault){process, *site, &(*site)->faults});
            for (int cause = 0; cause < REFUSAL_CAUSES; cause++)
                if ((*site)->refusals[cause].count)
                    PUSH(faults, (struct fault){process, *site, &(*site)->refusals[cause]});
        }
    }
    SORT(faults, compare_faults);
    return faults;
}

fault_list run_holds(const struct run *run)
{
    fault_list holds = {0};

    FOR_EACH (process, run->processes)
        FOR_EACH (site, process->sites)
            if ((*site)->holds.count)
                PUSH(holds, (struct fault){process, *site, &(*site)->holds});
    SORT(holds, compare_faults);
    return holds;
}

bool fault_is_refusal(const struct fault *fault)
{
    return fault->fired != &fault->site->faults && fault->fired != &fault->site->holds;
}

const char *call_text(enum object_kind kind, const char *name, uint64_t size)
{
    if (kind == KIND_CONTEXT)
        return format("the context for %s", name);
    return size ? format("%s(%s)", name, format_size(size)) : name;
}

bool site_is_judged(const struct site *site)
{
    return stack_is_judged(&site->stack, site->call);
}

uint64_t judged_iterations(const struct process *process)
{
    return sub_sat(process->iterations, WARM_UP_ITERATIONS);
}

int64_t bytes_per_iteration(const struct process *process, const struct growth *growth)
{
    int64_t judged = (int64_t)judged_iterations(process);
    return judged > 0 ? (int64_t)(growth->last.bytes - growth->warm.bytes) / judged : 0;
}
