#include "harness/state/records.h"

#include <string.h>

#include "harness/state/journal.h"
#include "harness/symbols/source.h"
#include "harness/util/escape.h"

struct reader {
    struct journal journal;
    const struct answers *answers;
    uint32_t index;
    struct run *run;
    struct process *process;
    struct history *history;
    struct table sites; /* by offset */
    uint64_t answered;  /* of those */
};

static struct site *site_at(const struct reader *reader, uint32_t offset)
{
    return offset ? table_get(&reader->sites, format("%u", offset)) : NULL;
}

static bool read_site(struct reader *reader, const struct site_record *record, uint32_t offset)
{
    const struct stack *stack = known_sites_stack(&reader->answers->sites, reader->index, offset);
    struct site *site = NEW(struct site);

    if (!known_sites_recognise(&reader->answers->sites, reader->index, offset, record))
        return false;
    reader->answered += stack != NULL;
    *site = (struct site){
        .offset = offset,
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
        .sizes = record->sizes,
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

/*
 * False if the function with the site had returned when `main` made the call that ended the
 * program. For one that is inlined into `main` the address cannot show that, because the optimiser
 * merges equal calls of exit(). There `main` must be seen to act on the result of a function that
 * failed.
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

    journal_frames(&reader->journal, &record->caller, reader->answers->symbolizer, &frames);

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
    case RECORD_EXIT:
        read_exit(reader, &copy->exit);
        return true;
    default:
        return true;
    }
}

static bool read_journal(struct reader *reader)
{
    const struct journal_header *header = &reader->journal.header;
    struct run *run = reader->run;
    uint32_t offset = FIRST_RECORD;
    union any_record copy;

    if (!journal_attach(&reader->journal, reader->answers->state->folder, reader->index))
        return false;
    if (!run->device && header->device_name[0])
        run->device = COPY_FIELD(header->device_name);
    if (header->python_version[0])
        reader->process->python_version = COPY_FIELD(header->python_version);
    reader->process->thread_count = header->thread_count;
    reader->process->most_threads = header->most_threads;
    reader->process->first_active_at = header->first_active_at;
    reader->process->last_active_at = header->last_active_at;
    memcpy(reader->process->totals, header->totals, sizeof header->totals);
    history_add(reader->history, &header->timeline, reader->process->ended_at);

    while (journal_read(&reader->journal, offset, &copy) && read_record(reader, &copy, offset))
        offset += copy.record.size;
    journal_detach(&reader->journal);
    return offset == header->used;
}

bool records_read(const struct answers *answers, struct process *process, struct run *run,
                  struct history *history, uint64_t *answered)
{
    struct reader reader = {.answers = answers,
                            .index = process->index,
                            .run = run,
                            .process = process,
                            .history = history};
    bool is_whole = read_journal(&reader);

    *answered += reader.answered;
    return is_whole;
}
