/* The functions that the injector exports for include/cufault.h, which has their contracts. */
#include <errno.h>

#include "inject/api/inventory.h"
#include "inject/api/sweep_loop.h"
#include "inject/base/interposition.h"
#include "inject/pools/tensors.h"
#include "inject/rules/arming.h"
#include "inject/rules/plan_events.h"
#include "inject/state/process_state.h"

/* The process's lock guards these. */
static struct notice problems, reply;
static int saved_errno;

/* Takes the lock. Returns false, without it, outside a run. */
static bool enter(void)
{
    int callers_errno = errno;

    if (!process_join_run())
        return false;
    process_lock();
    saved_errno = callers_errno;
    return true;
}

static void leave(void)
{
    int callers_errno = saved_errno;

    process_unlock();
    errno = callers_errno;
}

static int leave_with_status(bool succeeded)
{
    leave();
    return succeeded ? 0 : -1;
}

EXPORT int cufault_is_active(void)
{
    return process_join_run();
}

EXPORT void cufault_mark(const char *name)
{
    if (!name || !enter())
        return;
    plan_events_on_mark(name);
    leave();
}

static int arm(const char *rule, const struct span *span)
{
    if (!enter())
        return -1;
    arming_lift();

    const char *refusal = span && (!span->first || span->last < span->first)
                              ? "'nth' and 'times' count from 1"
                              : arming_set(rule ? rule : "", span);
    if (refusal) {
        notice_clear(&problems);
        notice_add(&problems, "%s", refusal);
    }
    return leave_with_status(!refusal);
}

EXPORT int cufault_arm(const char *rule)
{
    return arm(rule, NULL);
}

EXPORT int cufault_arm_nth(const char *rule, uint64_t nth, uint64_t times)
{
    return arm(rule, &(struct span){nth, times > FOREVER - nth ? FOREVER : nth + times - 1});
}

EXPORT void cufault_lift(void)
{
    arming_lift();
}

EXPORT int64_t cufault_read(enum cufault_counter counter)
{
    if ((unsigned)counter >= CUFAULT_COUNTERS || !enter())
        return -1;

    struct arming_tally tally = arming_tally();
    uint64_t value = counter == CUFAULT_MATCHED ? tally.matched : tally.fired;
    if (counter != CUFAULT_MATCHED && counter != CUFAULT_FIRED)
        value = inventory_take().counters[counter];
    leave();
    return (int64_t)value;
}

EXPORT const char *cufault_first_fault(void)
{
    if (!enter())
        return NULL;

    struct arming_tally tally = arming_tally();
    notice_clear(&reply);
    if (tally.fired)
        notice_add_call(&reply, tally.first_site, tally.first_size);
    leave();
    return tally.fired ? reply.text : NULL;
}

EXPORT const char *cufault_live(void)
{
    if (!enter())
        return NULL;
    notice_clear(&reply);
    inventory_list(&reply);
    leave();
    return reply.text;
}

EXPORT void cufault_checkpoint(void)
{
    if (!enter())
        return;
    inventory_checkpoint();
    leave();
}

EXPORT const char *cufault_growth(void)
{
    if (!enter())
        return CUFAULT_NOT_ACTIVE;
    notice_clear(&reply);

    bool has_grown = inventory_list_growth(&reply);
    leave();
    return has_grown ? reply.text : NULL;
}

EXPORT int cufault_sweep_begin(const char *rule)
{
    if (!enter())
        return -1;
    notice_clear(&problems);
    return leave_with_status(sweep_loop_begin(rule ? rule : CUFAULT_ALLOCATIONS, &problems));
}

EXPORT int cufault_sweep_next(void)
{
    return enter() && leave_with_status(sweep_loop_next(&problems)) == 0;
}

EXPORT int cufault_sweep_end(void)
{
    return enter() ? leave_with_status(sweep_loop_end(&problems)) : -1;
}

EXPORT const char *cufault_error(void)
{
    return process_join_run() ? problems.text : CUFAULT_NOT_ACTIVE;
}

/* Returns NULL outside a run. */
static const struct tensor_pool *pool_named(const char *name)
{
    return process_join_run() ? tensors_find_pool(name && *name ? name : "pool") : NULL;
}

EXPORT int cufault_pool_should_fail(const char *name, size_t size)
{
    int callers_errno = errno;
    const struct tensor_pool *pool = pool_named(name);
    bool fails = pool && tensors_should_fail(pool, size);

    errno = callers_errno;
    return fails;
}

EXPORT void cufault_pool_alloc(const char *name, const void *block, size_t size)
{
    int callers_errno = errno;
    const struct tensor_pool *pool = pool_named(name);

    if (pool && size)
        tensors_add(pool, ID(block), size, CURRENT_DEVICE);
    errno = callers_errno;
}

EXPORT void cufault_pool_free(const char *name, const void *block)
{
    int callers_errno = errno;
    const struct tensor_pool *pool = pool_named(name);

    if (pool)
        tensors_release(pool, ID(block));
    errno = callers_errno;
}
