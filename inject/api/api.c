#include "inject/api/api.h"

#include <errno.h>

#include "inject/api/inventory.h"
#include "inject/api/loop.h"
#include "inject/record/arming.h"
#include "inject/record/recorder.h"

/* Under the recorder's lock. */
static struct notice problems, reply;
static int saved_errno;

/* NULL outside a run. */
static struct recorder *enter(void)
{
    int callers_errno = errno;
    struct recorder *recorder = recorder_start() ? recorder_lock() : NULL;

    if (recorder)
        saved_errno = callers_errno;
    return recorder;
}

static void leave(void)
{
    int callers_errno = saved_errno;

    recorder_unlock();
    errno = callers_errno;
}

static int leave_with_status(bool succeeded)
{
    leave();
    return succeeded ? 0 : -1;
}

int cufault_is_active(void)
{
    return recorder_start();
}

void cufault_mark(const char *name)
{
    struct recorder *recorder = name ? enter() : NULL;

    if (!recorder)
        return;
    recorder->has_marked = true;
    triggers_on_mark(&recorder->triggers, name);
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

int cufault_arm(const char *rule)
{
    return arm(rule, NULL);
}

int cufault_arm_nth(const char *rule, uint64_t nth, uint64_t times)
{
    return arm(rule, &(struct span){nth, times > FOREVER - nth ? FOREVER : nth + times - 1});
}

void cufault_lift(void)
{
    arming_lift();
}

int64_t cufault_read(enum cufault_counter counter)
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

const char *cufault_first_fault(void)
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

const char *cufault_live(void)
{
    if (!enter())
        return NULL;
    notice_clear(&reply);
    inventory_list(&reply);
    leave();
    return reply.text;
}

void cufault_checkpoint(void)
{
    if (!enter())
        return;
    inventory_checkpoint();
    leave();
}

const char *cufault_growth(void)
{
    if (!enter())
        return CUFAULT_NOT_ACTIVE;
    notice_clear(&reply);

    bool has_grown = inventory_list_growth(&reply);
    leave();
    return has_grown ? reply.text : NULL;
}

int cufault_sweep_begin(const char *rule)
{
    if (!enter())
        return -1;
    notice_clear(&problems);
    return leave_with_status(loop_begin(rule ? rule : CUFAULT_ALLOCATIONS, &problems));
}

int cufault_sweep_next(void)
{
    return enter() && leave_with_status(loop_next(&problems)) == 0;
}

int cufault_sweep_end(void)
{
    return enter() ? leave_with_status(loop_end(&problems)) : -1;
}

const char *cufault_error(void)
{
    return recorder_start() ? problems.text : CUFAULT_NOT_ACTIVE;
}

__attribute__((noinline)) void cufault_fault_fired(const char *call, uint64_t size, int status)
{
    __asm__ volatile("" : : "r"(call), "r"(size), "r"(status));
}
