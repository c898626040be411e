#include "inject/pipeline/last_error.h"

#include <string.h>

#include "inject/event/library_scope.h"
#include "inject/stack/python_frames.h"
#include "inject/state/journal.h"
#include "inject/state/session.h"

static int compare_reads(const void *left, const void *right)
{
    const struct stale_record *a = left;
    const struct stale_record *b = right;
    const uint32_t first[] = {a->site, a->failed_at, a->next_at, a->flags};
    const uint32_t second[] = {b->site, b->failed_at, b->next_at, b->flags};

    return memcmp(first, second, sizeof first);
}

/* The journal has one record for each distinct stale read. */
static void count_stale_read(const struct stale_record *draft)
{
    struct stale_record *record =
        journal_intern(&this_process.journal.stale_reads, &draft->record, compare_reads);

    if (record) {
        record->count++;
        record->at = session.run->fault_clock;
    }
}

/* The variable that a call fills in, or else the object that it acts on. */
static uint64_t target_of(const struct call_event *event)
{
    return event->arguments.out ? ID(event->arguments.out) : event->arguments.object;
}

/* A failure inside a library is left out, as that has a runtime of its own. So is a sticky one. */
void last_error_on_failure(const struct call_event *event, int status)
{
    const struct status *known = status_by_code(API_DRIVER, status);

    if (library_scope_call() != CALL_COUNT || !event->site || (known && known->sticky))
        return;
    this_thread.last_error = (struct last_error){
        .call = event->call,
        .target = target_of(event),
        .size = event->arguments.size,
        .draft = {.record = {RECORD_STALE, sizeof(struct stale_record)},
                  .failed_at = event_site_offset(event),
                  .status = status},
    };
}

/* Any memory can stand in for memory that failed. */
static bool could_be_retry(const struct call *failed, const struct call *row)
{
    if (kinds[failed->kind].is_memory)
        return kinds[row->kind].is_memory && class_allocates(row->class);
    return row->class == failed->class && row->kind == failed->kind &&
           row->effect == failed->effect;
}

/* After a launch the program has moved on, and what follows is no retry. */
bool last_error_is_followed(void)
{
    return this_thread.last_error.draft.status &&
           !(this_thread.last_error.draft.flags & STALE_LAUNCHED);
}

void last_error_on_success(const struct call_event *event)
{
    struct stale_record *draft = &this_thread.last_error.draft;
    enum call_effect effect = calls[event->call].effect;

    if (!last_error_is_followed() || library_scope_call() != CALL_COUNT)
        return;
    if (!draft->next_at &&
        could_be_retry(&calls[this_thread.last_error.call], &calls[event->call])) {
        draft->next_at = event_site_offset(event);
        if (target_of(event) == this_thread.last_error.target &&
            (this_thread.last_error.made_room ||
             event->arguments.size < this_thread.last_error.size))
            draft->flags |= STALE_ADAPTED;
    }
    this_thread.last_error.made_room |=
        effect == EFFECT_RELEASE || effect == EFFECT_TRIM || effect == EFFECT_SYNC;
    if (effect == EFFECT_LAUNCH)
        draft->flags |= STALE_LAUNCHED;
}

void last_error_on_read(enum call_id read, int status)
{
    struct call_event event = {.call = read};
    struct stale_record draft = this_thread.last_error.draft;

    if (calls[read].effect == EFFECT_TAKE_ERROR || status != draft.status)
        this_thread.last_error.draft.status = 0;
    if (!status || status != draft.status || (!draft.flags && !draft.next_at))
        return;
    python_find();
    process_lock();
    event_find_site(&event);
    draft.site = event_site_offset(&event);
    if (draft.site)
        count_stale_read(&draft);
    process_unlock();
}
