#include "inject/rules/holds.h"

#include "common/clock.h"
#include "common/uncancelled.h"
#include "inject/base/raw_malloc.h"
#include "inject/rules/followers.h"
#include "inject/state/session.h"

#define LONGEST_NAP MILLISECOND

enum {
    PARTS_OF_A_HOLD = 3 /* Calls may spend the first in waiting for other streams. */
};

struct hold {
    struct wanted_hold wanted;
    uint64_t owner;
    uint64_t waits_end; /* From this time on, no call waits for its work during the hold. */
    struct operation_record *operation; /* It may be NULL. */
    struct followers followers;
    _Atomic bool is_released;
    LIST_ENTRY(hold) link;
};

static void forget(struct hold *hold)
{
    process_lock();
    LIST_REMOVE(hold, link);
    this_process.hold_count--;
    raw_free(hold);
    process_unlock();
}

static bool is_released(const struct hold *hold)
{
    return hold->is_released || (hold->wanted.is_armed && hold->wanted.lifts != this_process.lifts);
}

/* A hold that only the end of its run or its process has ended stays open in the log. */
static void CUDA_CB wait_out(void *data)
{
    struct hold *hold = data;
    uint64_t time = now();
    uint64_t deadline = time + hold->wanted.length;

    if (hold->operation)
        hold->operation->reached_at = time;
    for (; time < deadline && !is_released(hold); time = now()) {
        if (session.run->holds_are_over || this_process.holds_are_over) {
            forget(hold);
            return;
        }
        uncancelled_sleep((useconds_t)(min_u64(deadline - time, LONGEST_NAP) / MICROSECOND));
    }
    if (hold->operation)
        operation_end(hold->operation, 0, 0);
    forget(hold);
}

static bool enqueue(CUstream stream, struct hold *hold)
{
    DRIVER_FUNCTION(cuLaunchHostFunc);
    return real && real(stream, wait_out, hold) == CUDA_SUCCESS;
}

void holds_place(struct stream_call call)
{
    const struct state_plan *plan = &session.run->plan;
    struct wanted_hold wanted = this_thread.hold;
    bool on_host =
        plan->holds_host || wanted.is_on_host || call_stream_role(call.call) != ROLE_WORK;
    struct operation_record *operation = operation_begin_hold(
        call, (on_host ? OPERATION_BLOCKS_HOST : 0) | (wanted.is_armed ? OPERATION_IS_ARMED : 0));

    wanted.length =
        wanted.length == FOREVER ? plan->longest_hold : wanted.length + plan->extra_hold;
    process_lock();

    struct hold *hold = raw_calloc(sizeof *hold);
    if (hold) {
        *hold = (struct hold){wanted, call.object, .operation = operation};
        if (operation) {
            hold->waits_end = now() + wanted.length / PARTS_OF_A_HOLD;
            followers_add(&hold->followers, operation);
        }
        LIST_INSERT_HEAD(&this_process.holds, hold, link);
        this_process.hold_count++;
    }
    process_unlock();
    if (!hold) {
        session_note_gap(GAP_RECORDS);
    } else if (on_host) {
        wait_out(hold);
    } else if (!enqueue(call.stream, hold)) {
        /* The stream is of no use, so the call itself is about to fail. */
        hold->is_released = true;
        wait_out(hold);
    }
}

bool holds_note_operation(const struct operation_record *operation)
{
    bool is_held = false;

    process_lock();
    for (struct hold *hold = LIST_FIRST(&this_process.holds); hold; hold = LIST_NEXT(hold, link))
        is_held |= followers_note(&hold->followers, operation);
    process_unlock();
    return is_held;
}

/* Returns the time that is left for waits. If a call finds none, the log says so. */
static uint64_t time_for_waits(const struct hold *hold)
{
    uint64_t time = now();

    if (time < hold->waits_end)
        return hold->waits_end - time;
    if (hold->operation)
        hold->operation->flags |= OPERATION_CUT_WAITS;
    return 0;
}

uint64_t holds_limit_wait(uint64_t patience)
{
    process_lock();
    for (const struct hold *hold = LIST_FIRST(&this_process.holds); hold;
         hold = LIST_NEXT(hold, link))
        patience = min_u64(patience, time_for_waits(hold));
    process_unlock();
    return patience;
}

void holds_note_vain_wait(const struct operation_record *operation)
{
    process_lock();
    for (struct hold *hold = LIST_FIRST(&this_process.holds); hold; hold = LIST_NEXT(hold, link))
        if (time_for_waits(hold))
            followers_add(&hold->followers, operation);
    process_unlock();
}

void holds_release(uint64_t owner)
{
    process_lock();
    for (struct hold *hold = LIST_FIRST(&this_process.holds); hold; hold = LIST_NEXT(hold, link))
        hold->is_released |= hold->owner == owner;
    process_unlock();
}

void holds_release_all(void)
{
    this_process.holds_are_over = true;
}
