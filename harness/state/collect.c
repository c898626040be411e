#include "harness/state/collect.h"

#include <sys/wait.h>

#include "common/clock.h"
#include "common/sizes.h"
#include "harness/state/audit.h"
#include "harness/state/records.h"
#include "harness/util/files.h"

struct ending ending_of_status(int wait_status)
{
    if (WIFSIGNALED(wait_status))
        return (struct ending){ENDED_BY_SIGNAL, WTERMSIG(wait_status)};
    return (struct ending){ENDED_BY_EXIT, WEXITSTATUS(wait_status)};
}

static struct ending ending_of(const struct state_process *entry)
{
    if (entry->flags & PROCESS_REPLACED)
        return (struct ending){ENDED_BY_EXEC, 0};
    if (entry->flags & PROCESS_KILLED)
        return (struct ending){ENDED_BY_HARNESS, 0};
    if (entry->flags & PROCESS_REAPED)
        return ending_of_status(entry->wait_status);
    if (entry->flags & PROCESS_EXITED)
        return (struct ending){ENDED_BY_EXIT, entry->exit_code};
    return (struct ending){ENDED_UNSEEN, 0};
}

static struct process read_process(const struct state *state, uint32_t index)
{
    const struct state_process *entry = &state->run->processes[index];
    struct process process = {
        .name = state_process_name(entry),
        .alias = state_process_alias(entry),
        .index = index,
        .rank = entry->rank,
        .iterations = entry->iterations,
        .host = entry->host,
        .used_cuda = entry->flags & PROCESS_USED_CUDA,
        .main_returned = entry->flags & PROCESS_MAIN_RETURNED,
        .has_signalled = entry->flags & PROCESS_SIGNALLED,
        .was_killed_by_a_peer = entry->flags & PROCESS_KILLED_BY_PEER,
        .saw_a_limit = entry->flags & PROCESS_SAW_A_LIMIT,
        .apis_seen = entry->apis_seen,
        .apis_bypassed = entry->apis_bypassed,
        .releases_bypassed = entry->releases_bypassed,
        .poison = entry->poison,
        .poisoned_calls = entry->poisoned_calls,
        .outlived_poison = entry->flags & PROCESS_OUTLIVED_POISON,
        .was_asked_to_stop = entry->flags & PROCESS_ASKED_TO_STOP,
        .ending = ending_of(entry),
        .ended_at = entry->ended_at,
    };

    if (process.used_cuda)
        process.ordinal = state_process_ordinal(state, index, &process.has_namesakes);
    return process;
}

static text_list read_unimplemented(const struct state *state)
{
    size_t size;
    const char *log = read_file(state_simulator_log(state), SIZE_MAX - 1, &size);
    text_list lines = split(log ? log : "", '\n');
    text_list names = {0};

    FOR_EACH (line, lines)
        add_once(&names, *line);
    return names;
}

static void read_cards(const struct state_run *shared, struct run *run)
{
    for (int card = FIRST_DEVICE_CARD; card < MAX_CARDS; card++) {
        run->charged_peak = most(run->charged_peak, shared->cards[card].peak);
        if (shared->cards[card].peak)
            PUSH(run->cards, shared->cards[card].id);
        run->used_unknown_card |= shared->cards[card].peak && !shared->cards[card].context_bytes;
        run->context_is_estimate |=
            shared->cards[card].peak && shared->cards[card].context_is_estimate;
    }
    run->pinned_peak = shared->cards[HOST_CARD].peak;
    run->frees_delayed = shared->frees_delayed;
}

static int compare_steps(const void *left, const void *right)
{
    return compare_numbers(((const struct cap_step *)left)->at,
                           ((const struct cap_step *)right)->at);
}

static void read_caps(const struct state_run *shared, struct run *run)
{
    if (shared->plan.memory.cap)
        PUSH(run->caps, (struct cap_step){shared->started_at, shared->plan.memory.cap});
    for (int i = 0; i < MAX_CHANGES; i++) {
        if (shared->changed_at[i] && shared->changed_at[i] <= now()) {
            run->changes_made |= UINT64_C(1) << i;
            PUSH(run->caps,
                 (struct cap_step){shared->changed_at[i], shared->plan.memory.changes[i].cap});
        }
    }
    SORT(run->caps, compare_steps);
}

static int compare_shortages(const void *left, const void *right)
{
    return compare_numbers(((const struct shortage *)left)->at,
                           ((const struct shortage *)right)->at);
}

static bool read_processes(const struct answers *answers, struct run *run)
{
    const struct state *state = answers->state;
    uint32_t count = state_process_count(state);
    struct history history = {0};
    uint64_t answered = 0;

    for (uint32_t i = 0; i < count; i++) {
        uint32_t flags = state->run->processes[i].flags;

        if (!(flags & PROCESS_LISTED))
            continue;

        struct process process = read_process(state, i);
        if (process.used_cuda && !records_read(answers, &process, run, &history, &answered))
            return false;
        PUSH(run->processes, process);
        run->used_nvml |= (flags & PROCESS_USED_NVML) != 0;
    }
    SORT(run->shortages, compare_shortages);
    run->timeline = history_sum(&history);
    return answered == answers->sites.count;
}

bool collect_run(const struct answers *answers, struct run *run, struct error *error)
{
    const struct state *state = answers->state;
    const struct state_run *shared = state->run;

    if (!audit_state(state, true, error))
        return false;
    run->gaps = shared->gaps;
    run->waited = answers->time_spent;
    run->peak_bytes = shared->peak_bytes;
    run->started_at = shared->started_at;
    read_cards(shared, run);
    read_caps(shared, run);
    run->init_status = shared->init_status;
    run->unimplemented = read_unimplemented(state);
    for (const struct rule_tally *t = shared->tallies; t < shared->tallies + answers->rules->count;
         t++)
        PUSH(run->rules, (struct rule_counts){t->matched, t->shadowed, t->fired});
    return (!answers->met_damage && read_processes(answers, run)) || audit_blame_journal(error);
}
