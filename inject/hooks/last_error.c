#include "inject/hooks/last_error.h"

#include "inject/hooks/enclosure.h"
#include "inject/record/python.h"
#include "inject/record/session.h"
#include "inject/record/stale.h"

struct failure {
    const struct state_process *process; /* a forked child has another, and another journal */
    enum call_id call;
    uint64_t target, size;
    bool made_room;            /* something was released or waited for since */
    struct stale_record draft; /* its status is 0 if there is no failure to follow */
};

static _Thread_local struct failure pending;

/* The variable that a call fills in, or else the object that it acts on. */
static uint64_t target_of(const struct invocation *call)
{
    return call->arguments.out ? ID(call->arguments.out) : call->arguments.object;
}

/* A library has a runtime of its own, and a sticky error cannot be handled. */
void last_error_on_failure(const struct invocation *call, int status)
{
    const struct status *known = status_by_code(API_DRIVER, status);

    if (enclosure_call() != CALL_COUNT || !call->site || (known && known->sticky))
        return;
    pending = (struct failure){
        .process = session.process,
        .call = call->id,
        .target = target_of(call),
        .size = call->arguments.size,
        .draft = {.record = {RECORD_STALE, sizeof pending.draft},
                  .failed_at = invocation_site(call),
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
    return pending.draft.status && !(pending.draft.flags & STALE_LAUNCHED);
}

void last_error_on_success(const struct invocation *call)
{
    struct stale_record *draft = &pending.draft;
    enum call_effect effect = calls[call->id].effect;

    if (!last_error_is_followed() || enclosure_call() != CALL_COUNT)
        return;
    if (!draft->next_at && could_be_retry(&calls[pending.call], &calls[call->id])) {
        draft->next_at = invocation_site(call);
        if (target_of(call) == pending.target &&
            (pending.made_room || call->arguments.size < pending.size))
            draft->flags |= STALE_ADAPTED;
    }
    pending.made_room |= effect == EFFECT_RELEASE || effect == EFFECT_TRIM || effect == EFFECT_SYNC;
    if (effect == EFFECT_LAUNCH)
        draft->flags |= STALE_LAUNCHED;
}

void last_error_on_read(enum call_id read, int status)
{
    struct invocation call = {.id = read};
    struct stale_record draft = pending.draft;

    if (calls[read].effect == EFFECT_TAKE_ERROR || status != draft.status)
        pending.draft.status = 0;
    if (!status || status != draft.status || pending.process != session.process ||
        (!draft.flags && !draft.next_at))
        return;
    python_find();
    recorder_lock();
    invocation_find_site(&call);
    draft.site = invocation_site(&call);
    if (draft.site)
        stale_add(&draft);
    recorder_unlock();
}
