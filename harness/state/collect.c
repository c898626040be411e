#include "harness/state/collect.h"

#include <sys/wait.h>

#include "common/clock.h"
#include "common/state/answers.h"
#include "harness/state/journal_reader.h"
#include "harness/state/ordinals.h"
#include "harness/state/validate.h"
#include "harness/symbols/source.h"
#include "harness/util/files.h"
#include "harness/verdict/history.h"

struct reader {
    const struct site_resolver *resolver;
    struct run *run;
    struct history history;
    uint64_t answered; /* So many of the sites that were read had been asked about. */

    /* These are about the process that is being read. */
    struct process *process;
    struct journal journal;
    struct int_map sites; /* The key is the offset of a site's record. */
};

static struct site *site_at(const struct reader *reader, uint32_t offset)
{
    return int_map_get_pointer(&reader->sites, offset);
}

/* A pool points to all of its blocks, so none of them is known to be lost. */
static struct pointers pointers_of_pool(const struct site_totals *totals)
{
    struct pointers pointers = {.held = totals->left};

    for (int failures = 1; failures < COUNTED_FAILURES; failures++)
        pointers.recoveries += totals->left_by_failures[failures] != 0;
    /* The last place stands for any number of failures. */
    pointers.recoveries += sub_sat(totals->left_by_failures[COUNTED_FAILURES - 1], 1);
    return pointers;
}

/* Only the last site may lack its seal, since its process may have died while it waited. */
static bool is_intact(const struct reader *reader, const struct site_record *record,
                      uint32_t offset)
{
    return record->seal ? record->seal == site_seal(record)
                        : offset + record->record.size == reader->journal.header.used;
}

static struct site *new_site(struct reader *reader, const struct site_record *record,
                             uint32_t offset)
{
    struct site_catalog *catalog = reader->resolver->catalog;
    const struct known_site *known = site_catalog_find(catalog, record);
    struct site *site = NEW(struct site);

    reader->answered +=
        site_resolver_has_answered(reader->resolver, reader->process->index, offset, known);
    if (!known)
        known = site_catalog_add(catalog, reader->resolver->plan, &reader->journal, record);
    *site = (struct site){
        .offset = offset,
        .call = record->call,
        .class = record->class,
        .library_call = record->library_call,
        .library_result = record->library_result,
        .kept = record->kept,
        .stack = known->stack,
        .key = known->key,
        .calls = record->calls,
        .eligible_calls = record->eligible_calls,
        .real_failures = record->real_failures,
        .armed_faults = record->arming.faults,
        .armed_holds = record->arming.holds,
        .faults = record->faults,
        .holds = record->holds,
        .matches = record->matches,
        .totals = record->totals,
        .sizes = record->sizes,
        .exception_hold = record->exception_hold,
        .growth = record->growth,
    };
    return site;
}

static bool read_site(struct reader *reader, const struct site_record *record, uint32_t offset)
{
    if (!is_intact(reader, record, offset))
        return false;

    struct site *site = new_site(reader, record, offset);
    if (record->supplied_pool[0] && !site->stack.cache)
        site->stack.cache = cache_named(COPY_FIELD(record->supplied_pool));
    /* Another pool has these tensors, and reports for itself what the program holds of them. */
    if (record->supplied_pool[0] && record->class == CLASS_TENSOR)
        site->totals = (struct site_totals){0};
    site->totals.idle_bytes += site->totals.reclaimed_idle_bytes;
    if (site->class == CLASS_TENSOR)
        site->pointers = pointers_of_pool(&site->totals);
    memcpy(site->refusals, record->refusals, sizeof site->refusals);
    int_map_set_pointer(&reader->sites, offset, site);
    for (enum grouping grouping = 0; grouping < GROUPING_COUNT; grouping++) {
        site->groups[grouping].tally = record->groups[grouping];
        site->leaders[grouping] = site_at(reader, record->answer.leaders[grouping]);
        if (site->faults.count && !site->leaders[grouping])
            return false;
    }
    if (site->faults.count && site->faults.rule >= reader->resolver->rules->count)
        return false;
    if (site->holds.count && site->holds.rule >= reader->resolver->rules->count)
        return false;
    if (site->matches.calls && site->matches.rule >= reader->resolver->rules->count)
        return false;
    if (!record->answer.original)
        PUSH(reader->process->sites, site);
    return true;
}

static bool read_span(struct reader *reader, const struct span_record *record)
{
    struct site *leader = site_at(reader, record->leader);

    if (!leader || record->rule >= reader->resolver->rules->count)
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

    if (misuse.count)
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

    PUSH(reader->process->stale_reads, read);
    return read.site && read.failed_at;
}

static bool read_shortage(struct reader *reader, const struct shortage_record *record,
                          uint32_t offset)
{
    const struct shortage *seen =
        site_resolver_shortage(reader->resolver, reader->process->index, offset);
    struct shortage shortage = seen ? *seen : (struct shortage){0};

    shortage.site = site_at(reader, record->site);
    if (seen)
        PUSH(reader->run->shortages, shortage);
    return shortage.site != NULL;
}

/*
 * Returns false if the function that holds the site had returned by the time that `main` made the
 * call that ended the program. If that function was inlined into `main`, addresses cannot show
 * this, because the optimiser merges equal calls of exit(). The source must then show that `main`
 * exits in reaction to the function's failure.
 */
static bool may_end_the_program(const struct site *site, const frame_list *ending)
{
    const struct frame *exit_call = &ending->items[ending->count - 1];
    const frame_list *frames = &site->stack.native;
    bool has_failed = site->faults.count || refusal_count(site->refusals);

    for (size_t i = 0; i < frames->count; i++) {
        const struct frame *frame = &frames->items[i];
        bool is_inlined = i && frame->offset == frame[-1].offset;

        if (!frame_is_main(frame))
            continue;
        if (!is_inlined || !has_failed)
            return frame->offset == exit_call->offset;
        return (ending->count > 1 && same(exit_call[-1].function, frame[-1].function)) ||
               !source_reacts_to(exit_call, frame);
    }
    return false;
}

/* A helper such as die(), which has made no CUDA call itself, only ends the program for `main`. */
static bool exits_for_main(const struct process *process, const frame_list *ending)
{
    if (!ending->count || !frame_is_main(&ending->items[ending->count - 1]))
        return false;
    FOR_EACH (site, process->sites)
        if (may_end_the_program(*site, ending))
            return false;
    return true;
}

static void read_exit(struct reader *reader, const struct exit_record *record)
{
    frame_list frames = {0};

    journal_frames(&reader->journal, &record->caller, &reader->resolver->catalog->symbolizer,
                   &frames);

    bool is_stripped = frames.count == 1 && !frames.items->function;
    reader->process->main_returned |=
        is_stripped ? record->is_direct : exits_for_main(reader->process, &frames);
}

static bool read_record(struct reader *reader, const union any_record *copy, uint32_t offset)
{
    switch (copy->record.type) {
    case RECORD_SITE:
        return read_site(reader, &copy->site, offset);
    case RECORD_SPAN:
        return read_span(reader, &copy->span);
    case RECORD_SHORTAGE:
        return read_shortage(reader, &copy->shortage, offset);
    case RECORD_STALE:
        return read_stale(reader, &copy->stale);
    case RECORD_MISUSE:
        return read_misuse(reader, &copy->misuse);
    case RECORD_OPERATION:
        /* Without the plan's log, these are what the program's own logs have left behind. */
        if (reader->resolver->state->run->plan.logs_operations)
            PUSH(reader->process->operations,
                 (struct operation){copy->operation, site_at(reader, copy->operation.site)});
        return true;
    case RECORD_FAULT:
        PUSH(reader->process->logged_faults,
             (struct logged_fault){copy->fault, site_at(reader, copy->fault.site)});
        return site_at(reader, copy->fault.site) != NULL;
    case RECORD_EXIT:
        read_exit(reader, &copy->exit);
        return true;
    default:
        return true;
    }
}

static bool read_journal(struct reader *reader, struct process *process)
{
    const struct journal_header *header = &reader->journal.header;
    struct run *run = reader->run;
    struct journal_scan scan;

    reader->process = process;
    if (!journal_attach(&reader->journal, reader->resolver->state->folder, process->index))
        return false;
    if (!run->device && header->device_name[0])
        run->device = COPY_FIELD(header->device_name);
    if (header->python_version[0])
        process->python_version = COPY_FIELD(header->python_version);
    process->peak_tensor_bytes = header->peak_tensor_bytes;
    memcpy(process->random_states, header->random_states, sizeof header->random_states);
    process->tensors_are_final = header->tensors_are_final;
    process->collected_after = header->collected_after;
    process->thread_count = header->thread_count;
    process->most_threads = header->most_threads;
    process->first_active_at = header->first_active_at;
    process->last_active_at = header->last_active_at;
    memcpy(process->totals, header->totals, sizeof header->totals);
    history_add(&reader->history, &header->timeline, process->ended_at);

    journal_scan_begin(&scan, &reader->journal);
    for (const union any_record *copy; (copy = journal_scan_next(&scan));)
        if (!read_record(reader, copy, scan.offset))
            break;
    journal_detach(&reader->journal);
    int_map_free(&reader->sites);
    return scan.offset == header->used;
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

static struct process read_process(const struct site_resolver *resolver, uint32_t index)
{
    const struct state *state = resolver->state;
    const struct state_process *entry = &state->run->processes[index];
    struct process process = {
        .name = state_process_name(entry),
        .alias = COPY_FIELD(entry->alias),
        .index = index,
        .rank = entry->rank,
        .lineage = entry->lineage,
        .iterations = entry->iterations,
        .host = entry->host,
        .used_cuda = entry->flags & PROCESS_USED_CUDA,
        .main_returned = entry->flags & PROCESS_MAIN_RETURNED,
        .has_signalled = entry->flags & PROCESS_SIGNALLED,
        .has_held_a_signal = entry->flags & PROCESS_HELD_A_SIGNAL,
        .was_killed_by_a_peer = entry->flags & PROCESS_KILLED_BY_PEER,
        .saw_a_limit = entry->flags & PROCESS_SAW_A_LIMIT,
        .apis_seen = entry->apis_seen,
        .apis_bypassed = entry->apis_bypassed,
        .releases_bypassed = entry->releases_bypassed,
        .sticky_status = entry->sticky_status,
        .sticky_failures = entry->sticky_failures,
        .last_sticky_at = entry->last_sticky_at,
        .outlived_sticky_error = entry->flags & PROCESS_OUTLIVED_STICKY_ERROR,
        .was_asked_to_stop = entry->flags & PROCESS_ASKED_TO_STOP,
        .ending = ending_of(entry),
        .ended_at = entry->ended_at,
    };

    if (process.used_cuda)
        process.ordinal = process_ordinal(state, resolver->baseline, index, &process.has_namesakes);
    return process;
}

static text_list read_unimplemented(const struct state *state)
{
    size_t size;
    const char *log = read_file(state_simulator_log(state), SIZE_MAX - 1, &size);
    text_list lines = split(log ? log : "", '\n');
    text_list names = {0};

    add_all_once(&names, &lines);
    return names;
}

static void read_cards(const struct state_run *shared, struct run *run)
{
    for (int card = FIRST_DEVICE_CARD; card < MAX_CARDS; card++) {
        if (!shared->cards[card].peak)
            continue;
        run->charged_peak = max_u64(run->charged_peak, shared->cards[card].peak);
        PUSH(run->cards, shared->cards[card].id);
        run->used_unknown_card |= !shared->cards[card].context_bytes;
        run->context_is_estimate |= shared->cards[card].context_is_estimate;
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

/* Fails if a journal is damaged, as when it has lost or changed a site that was answered. */
static bool read_processes(const struct site_resolver *resolver, struct run *run)
{
    const struct state *state = resolver->state;
    uint32_t count = state_process_count(state);
    struct reader reader = {resolver, .run = run};

    for (uint32_t i = 0; i < count; i++) {
        uint32_t flags = state->run->processes[i].flags;

        if (!(flags & PROCESS_LISTED))
            continue;

        struct process process = read_process(resolver, i);
        if (process.used_cuda && !read_journal(&reader, &process))
            return false;
        PUSH(run->processes, process);
        run->used_nvml |= (flags & PROCESS_USED_NVML) != 0;
    }
    SORT(run->shortages, compare_shortages);
    run->timeline = history_sum(&reader.history);
    return reader.answered == resolver->sites.count;
}

bool collect_run(const struct site_resolver *resolver, struct run *run, struct error *error)
{
    const struct state *state = resolver->state;
    const struct state_run *shared = state->run;

    if (!validate_state(state, true, error))
        return false;
    run->gaps = shared->gaps;
    run->waited = resolver->time_spent;
    run->peak_bytes = shared->peak_bytes;
    run->started_at = shared->started_at;
    read_cards(shared, run);
    read_caps(shared, run);
    run->lost_a_device = shared->lost_cards != 0;
    run->init_status = shared->init_status;
    run->unimplemented = read_unimplemented(state);
    for (const struct rule_tally *t = shared->tallies; t < shared->tallies + resolver->rules->count;
         t++)
        PUSH(run->rules, (struct rule_counts){t->matched, t->shadowed, t->fired,
                                              (enum call_filter)t->last_filter, t->after_events,
                                              t->largest, t->smallest, t->devices});
    return (!resolver->met_damage && read_processes(resolver, run)) ||
           fail_on_damage("a journal", error);
}
