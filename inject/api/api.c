/* The functions that the injector exports for include/cufault.h, which has their contracts. */
#include <errno.h>

#include "inject/api/inventory.h"
#include "inject/api/sweep_loop.h"
#include "inject/base/interposition.h"
#include "inject/event/operations.h"
#include "inject/rules/arming.h"
#include "inject/rules/plan_events.h"
#include "inject/state/harness_queries.h"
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

/* If `shortage_limit` is not 0, the fault starts a shortage that ends after so many failures. */
static int arm(const char *rule, const struct span *span, uint64_t shortage_limit)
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
    } else if (shortage_limit) {
        arming_make_shortage(shortage_limit);
    }
    return leave_with_status(!refusal);
}

EXPORT int cufault_arm(const char *rule)
{
    return arm(rule, NULL, 0);
}

EXPORT int cufault_arm_nth(const char *rule, uint64_t nth, uint64_t times)
{
    return arm(rule, &(struct span){nth, times > FOREVER - nth ? FOREVER : nth + times - 1}, 0);
}

/* This is for the Python package's sweep. */
EXPORT int cufault_arm_shortage(const char *rule, uint64_t nth, uint64_t limit)
{
    return arm(rule, &(struct span){nth, nth}, limit);
}

/*
 * The functions from here to cufault_lift() are for the Python package's search for races. This one
 * arms a delay for the nth call, and logs the operations until it is lifted.
 */
EXPORT int cufault_arm_hold(const char *rule, uint64_t nth, int is_on_host)
{
    if (arm(rule, &(struct span){nth, nth}, 0) != 0 || !enter())
        return -1;
    if (is_on_host) {
        arming_hold_host();
        this_process.time_in_order = 0;
    }
    operations_open_armed_log();
    return leave_with_status(true);
}

EXPORT void cufault_overwrite_freed(int is_on)
{
    this_process.overwrites_freed = is_on;
}

/* harness/state/armed_log.h describes the answers. A request that is refused gives NULL. */
static const char *ask_about_log(enum request_type type, const char *text)
{
    if (!enter())
        return NULL;

    const struct request_record *answer = harness_request(type, NULL, text);
    bool is_granted = answer && answer->granted;
    notice_clear(&reply);
    notice_add(&reply, "%s", is_granted ? answer->text : "");
    leave();
    return is_granted ? reply.text : NULL;
}

EXPORT const char *cufault_exposed_calls(const char *after)
{
    return ask_about_log(REQUEST_EXPOSED, after);
}

EXPORT const char *cufault_describe_race(const char *symptom)
{
    return ask_about_log(REQUEST_RACE, symptom);
}

EXPORT const char *cufault_shared_blocks(void)
{
    return ask_about_log(REQUEST_SHARED, "");
}

EXPORT const char *cufault_own_blocks(void)
{
    int device = driver_current_device();

    if (!enter())
        return NULL;
    notice_clear(&reply);
    inventory_list_blocks(&reply, device);
    leave();
    return reply.text;
}

EXPORT uint64_t cufault_count_uses(uint64_t address, uint64_t size)
{
    if (!enter())
        return 0;

    uint64_t uses = operations_count_uses(address, size);
    leave();
    return uses;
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

/* The Python package finds the handler around a fault by these lines: "LINE FILE", innermost first.
 */
EXPORT const char *cufault_first_fault_stack(void)
{
    if (!enter())
        return NULL;
    notice_clear(&reply);
    if (arming_tally().fired)
        notice_add_python_stack(&reply, arming_tally().first_site);
    leave();
    return reply.text;
}

/* This tells the Python package why the armed rule cannot fail all the tensors that it names. */
EXPORT const char *cufault_untested_tensors(void)
{
    if (!enter())
        return NULL;
    notice_clear(&reply);
    sweep_loop_check_hooks(&reply);
    leave();
    return reply.text;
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
