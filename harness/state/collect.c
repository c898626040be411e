#include "harness/state/collect.h"

#include <string.h>
#include <sys/wait.h>

#include "common/clock.h"
#include "common/sizes.h"
#include "harness/state/journal.h"
#include "harness/util/escape.h"
#include "harness/util/files.h"
#include "harness/verdict/history.h"

struct reader {
    struct journal journal;
    const struct answers *answers;
    uint32_t index;
    struct run *run;
    struct process *process;
    struct history *history;
    struct table sites; /* by offset */
};

static struct site *site_at(const struct reader *reader, uint32_t offset)
{
    return offset ? table_get(&reader->sites, format("%u", offset)) : NULL;
}

static bool read_site(struct reader *reader, const struct site_record *record, uint32_t offset)
{
    const struct stack *stack = answers_stack(reader->answers, reader->index, offset);
    struct site *site = NEW(struct site);

    *site = (struct site){
        .call = record->call,
        .class = record->class,
        .enclosing = record->enclosing,
        .surfacing = record->surfacing,
        .kept = record->kept,
        .stack =
            stack ? *stack : journal_stack(&reader->journal, record, reader->answers->symbolizer),
        .calls = record->calls,
        .chances = record->chances,
        .real_failures = record->real_failures,
        .armed_faults = record->arming.faults,
        .faults = record->faults,
        .account = record->account,
        .growth = record->growth,
    };
    site->account.idle_bytes += site->account.reclaimed_idle_bytes;
    memcpy(site->refusals, record->refusals, sizeof site->refusals);
    table_set(&reader->sites, format("%u", offset), site);
    for (enum grouping grouping = 0; grouping < GROUPING_COUNT; grouping++) {
        site->groups[grouping].tally = record->groups[grouping];
        site->leaders[grouping] = site_at(reader, record->answer.leaders[grouping]);
        if (site->faults.count && !site->leaders[grouping])
            return false;
    }
    if (site->faults.count && site->faults.rule >= reader->answers->rules->count)
        return false;
    if (!record->answer.original)
        PUSH(reader->process->sites, site);
    return true;
}

static bool read_span(struct reader *reader, const struct span_record *record)
{
    struct site *leader = site_at(reader, record->leader);

    if (!leader || record->rule >= reader->answers->rules->count)
        return false;
    PUSH(leader->groups[record->grouping].spans, *record);
    return true;
}

static bool read_misuse(struct reader *reader, const struct misuse_record *record)
{
    struct misuse misuse = {
        .type = record->type,
        .site = site_at(reader, record->site),
        .made_at = site_at(reader, record->made_at),
        .freed_at = site_at(reader, record->freed_at),
        .bytes = record->bytes,
        .count = record->count,
    };

    if (misuse.site && misuse.count)
        PUSH(reader->process->misuses, misuse);
    return misuse.site != NULL;
}

static bool read_stale(struct reader *reader, const struct stale_record *record)
{
    struct stale_read read = {
        .site = site_at(reader, record->site),
        .failed_at = site_at(reader, record->failed_at),
        .next_at = site_at(reader, record->next_at),
        .flags = record->flags,
        .status = record->status,
        .count = record->count,
        .at = record->at,
    };

    if (read.site && read.failed_at)
        PUSH(reader->process->stale_reads, read);
    return read.site && read.failed_at;
}

static bool read_shortage(struct reader *reader, const struct shortage_record *record,
                          uint32_t offset)
{
    const struct shortage *seen = answers_shortage(reader->answers, reader->index, offset);
    struct shortage shortage = seen ? *seen : (struct shortage){0};

    shortage.site = site_at(reader, record->site);
    if (seen && shortage.site)
        PUSH(reader->run->shortages, shortage);
    return shortage.site != NULL;
}

static bool read_records(struct reader *reader)
{
    for (uint32_t offset = sizeof(struct journal_header); offset < reader->journal.used;) {
        const struct record *record = journal_record(&reader->journal, offset);

        if (!record ||
            (record->type == RECORD_SITE && !read_site(reader, (const void *)record, offset)) ||
            (record->type == RECORD_SPAN && !read_span(reader, (const void *)record)) ||
            (record->type == RECORD_SHORTAGE &&
             !read_shortage(reader, (const void *)record, offset)) ||
            (record->type == RECORD_STALE && !read_stale(reader, (const void *)record)) ||
            (record->type == RECORD_MISUSE && !read_misuse(reader, (const void *)record)))
            return false;
        offset += record->size;
    }
    return true;
}

static bool read_journal(struct reader *reader)
{
    struct run *run = reader->run;

    if (!journal_map(&reader->journal, reader->answers->state->folder, reader->index))
        return false;

    const struct journal_header *header = reader->journal.header;
    if (!run->device && header->device_name[0])
        run->device = COPY_FIELD(header->device_name);
    if (header->python_version[0])
        reader->process->python_version = COPY_FIELD(header->python_version);
    reader->process->first_active_at = header->first_active_at;
    reader->process->last_active_at = header->last_active_at;
    memcpy(reader->process->totals, header->totals, sizeof header->totals);
    history_add(reader->history, &header->timeline,
                reader->answers->state->run->processes[reader->index].ended_at);

    bool whole = read_records(reader) && header->timeline.count <= TIMELINE_SLOTS;
    journal_unmap(&reader->journal);
    return whole;
}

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
        .saw_a_limit = entry->flags & PROCESS_SAW_A_LIMIT,
        .apis_seen = entry->apis_seen,
        .apis_bypassed = entry->apis_bypassed,
        .releases_bypassed = entry->releases_bypassed,
        .poison = entry->poison,
        .poisoned_calls = entry->poisoned_calls,
        .outlived_poison = entry->flags & PROCESS_OUTLIVED_POISON,
        .was_asked_to_stop = entry->flags & PROCESS_ASKED_TO_STOP,
        .ending = ending_of(entry),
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

void collect_run(const struct answers *answers, struct run *run)
{
    const struct state *state = answers->state;
    const struct state_run *shared = state->run;
    uint32_t count = state_process_count(state);
    struct history history = {0};

    run->gaps = shared->version == STATE_VERSION ? shared->gaps : GAP_RECORDS;
    if (shared->fork.spared[0])
        run->spared = valid_utf8(COPY_FIELD(shared->fork.spared));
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

    for (uint32_t i = 0; i < count; i++) {
        if (!(shared->processes[i].flags & PROCESS_LISTED))
            continue;

        struct process process = read_process(state, i);
        struct reader reader = {
            .answers = answers, .index = i, .run = run, .process = &process, .history = &history};
        if (process.used_cuda && !read_journal(&reader))
            run->gaps |= GAP_RECORDS;
        PUSH(run->processes, process);
        run->used_nvml |= (shared->processes[i].flags & PROCESS_USED_NVML) != 0;
    }
    SORT(run->shortages, compare_shortages);
    run->timeline = history_sum(&history);
}
