#include "inject/hooks/dispatch.h"

#include <errno.h>

#include "common/clock.h"
#include "common/uncancelled.h"
#include "inject/fork/origin.h"
#include "inject/hooks/decision.h"
#include "inject/hooks/last_error.h"
#include "inject/hooks/limits.h"
#include "inject/hooks/null_parameters.h"
#include "inject/hooks/poison.h"
#include "inject/hooks/results.h"
#include "inject/hooks/turns.h"
#include "inject/record/session.h"

/*
 * Set while this thread is in a real call. Another preload that looks the driver up gets our hooks
 * back; its calls are the same call, and go straight to the driver.
 */
static _Thread_local bool inside_call;

/* A release still reaches the driver: the program has done its part, and leaks nothing. */
static void follow(struct invocation *call)
{
    const struct call *row = &calls[call->id];

    if (row->effect == EFFECT_INIT && session.run->origin.phase == ORIGIN_WANTED)
        origin_serve();

    int poison = poison_status(call);
    if (poison && row->effect != EFFECT_RELEASE) {
        results_imitate(call, poison);
        return;
    }
    call->poison = poison;
    call->recorded = decision_is_needed(call->id);
    if (call->recorded)
        decision_make(call);
    if (session.run->plan.disturbance && call->site && class_allocates(row->class))
        uncancelled_sleep((useconds_t)(session.run->plan.disturbance / MICROSECOND));
    if (row->effect == EFFECT_NVML_QUERY && session.process)
        session.process->flags |= PROCESS_USED_NVML;
    if (row->class == CLASS_QUERY) {
        call->recorded = true;
        limits_update();
    }
}

__attribute__((noinline)) void *dispatch_begin(struct invocation *call)
{
    int saved_errno = errno;
    void *real = inside_call ? driver_own(call->id) : driver_next(call->id);

    call->status = real ? CUDA_SUCCESS : CUDA_ERROR_NOT_FOUND;
    if (real && !inside_call && recorder_start())
        follow(call);
    if (call->status != CUDA_SUCCESS) {
        turns_end(call);
        if (call->recorded)
            null_parameters_note_failure();
        real = NULL;
    }
    call->outermost = real && !inside_call;
    inside_call |= call->outermost;
    errno = saved_errno;
    return real;
}

__attribute__((noinline)) CUresult dispatch_end(struct invocation *call, CUresult status)
{
    int saved_errno = errno;

    if (call->outermost)
        inside_call = false;
    call->status = status;
    if (call->recorded)
        results_record(call);
    if (call->outermost && !call->forced)
        null_parameters_follow(call);
    if (call->poison)
        results_imitate(call, call->poison);
    if (call->outermost && call->status == CUDA_SUCCESS)
        last_error_on_success(call);
    turns_end(call);
    errno = saved_errno;
    return call->status;
}

void *dispatch_shortcut(enum call_id call)
{
    if (inside_call || !recorder_start() || decision_heeds(call) || poison_is_present() ||
        last_error_is_followed() ||
        (calls[call].effect == EFFECT_LAUNCH && null_parameters_are_watched()))
        return NULL;
    return driver_unshared(call);
}

void dispatch_enter(void)
{
    inside_call = true;
}

void dispatch_leave(void)
{
    inside_call = false;
}

CUresult dispatch_afterwards(struct invocation *call, CUresult status)
{
    call->is_made = call->recorded = call->outermost = true;
    decision_make(call);
    return dispatch_end(call, status);
}
