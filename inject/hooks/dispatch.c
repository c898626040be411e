#include "inject/hooks/dispatch.h"

#include <errno.h>
#include <string.h>

#include "inject/hooks/limits.h"
#include "inject/hooks/placement.h"
#include "inject/hooks/reserves.h"
#include "inject/hooks/results.h"
#include "inject/hooks/start_up.h"
#include "inject/hooks/turns.h"
#include "inject/record/iterations.h"
#include "inject/record/journal.h"
#include "inject/record/python.h"
#include "inject/record/session.h"

/*
 * Set while this thread is in a real call. Another preload that looks the driver up gets our hooks
 * back; its calls are the same call, and go straight to the driver.
 */
static _Thread_local bool inside_call;

static bool makes_something(const struct call *row)
{
    return row->effect == EFFECT_MAKE || class_can_fail(row->class);
}

static bool needs_placement(const struct call *row)
{
    return makes_something(row) || row->kind == KIND_CONTEXT || row->effect == EFFECT_LEND ||
           row->effect == EFFECT_QUERY || row->effect == EFFECT_GRAPH_LAUNCH;
}

static bool needs_site(const struct call *row)
{
    return makes_something(row) || row->effect == EFFECT_RELEASE || row->effect == EFFECT_UNMAP;
}

static bool takes_memory(const struct recorder *recorder, const struct invocation *call)
{
    const struct call *row = &calls[call->id];

    if (!call->placement.usable || call->placement.captured)
        return false;
    if (row->effect == EFFECT_GRAPH_LAUNCH)
        return recorder->has_graph_memory;
    if (row->kind == KIND_CONTEXT)
        return !call->placement.primary_is_active;
    return kinds[row->kind].is_memory && invocation_can_fail(call);
}

static void note_device_name(int device)
{
    static _Atomic bool named;
    char name[sizeof((struct journal_header *)NULL)->device_name];

    if (device < 0 || named || atomic_exchange(&named, true))
        return;
    driver_device_name(device, name, sizeof name);
    recorder_lock();
    if (journal_open())
        memcpy(journal_open()->device_name, name, sizeof name);
    recorder_unlock();
}

/* Returns the status with which a rule fails the call, or 0. */
static int apply_rules(struct invocation *call)
{
    const struct call *row = &calls[call->id];
    struct recorder *recorder = recorder_lock();
    int status = 0;

    journal_open();
    iterations_follow_clock();
    call->ticket = recorder->ledger.serial;
    if (needs_placement(row))
        placement_ask_ledger(call, &recorder->ledger);
    if (needs_site(row))
        invocation_find_site(call);
    invocation_note_misuse(recorder, call);
    call->takes_memory = takes_memory(recorder, call);
    if (invocation_can_fail(call))
        status = faults_decide(&recorder->triggers, call->site, call->arguments.size,
                               call->placement.device);
    recorder_unlock();
    return status;
}

/* Either fails the call, or prepares for the real one. */
static void decide(struct invocation *call)
{
    const struct call *row = &calls[call->id];
    struct refusal refusal;

    python_find();
    turns_take(call);
    if (needs_placement(row)) {
        placement_ask_driver(call);
        note_device_name(call->placement.device);
    }

    int status = apply_rules(call);
    if (needs_placement(row)) {
        placement_find_card(&call->placement);
        call->takes_memory &= call->placement.card != NO_CARD;
    }
    if (status) {
        results_fail(call, status, NULL);
        return;
    }
    if (needs_placement(row))
        limits_price(call);
    if (call->takes_memory && !limits_admit(call, &refusal)) {
        results_fail(call, CUDA_ERROR_OUT_OF_MEMORY, &refusal);
        return;
    }
    reserves_before(call);
    start_up_before(call);
}

void *dispatch_begin(struct invocation *call)
{
    int saved_errno = errno;
    void *real = inside_call ? driver_own(call->id) : driver_next(call->id);

    call->status = real ? CUDA_SUCCESS : CUDA_ERROR_NOT_FOUND;
    call->recorded = real && !inside_call && recorder_start();
    /* A process that only asks NVML has not used CUDA, and gets no journal. */
    if (call->recorded && calls[call->id].effect != EFFECT_NVML_QUERY)
        decide(call);
    else if (call->recorded && session.process)
        session.process->flags |= PROCESS_USED_NVML;
    if (call->recorded && calls[call->id].class == CLASS_QUERY)
        limits_update();
    if (call->status != CUDA_SUCCESS) {
        turns_end(call);
        real = NULL;
    }
    call->outermost = real && !inside_call;
    inside_call |= call->outermost;
    errno = saved_errno;
    return real;
}

CUresult dispatch_end(struct invocation *call, CUresult status)
{
    int saved_errno = errno;
    struct refusal refusal;

    if (call->outermost)
        inside_call = false;
    call->status = status;
    if (call->on_trial && status == CUDA_SUCCESS && !limits_confirm(call, &refusal))
        results_fail(call, CUDA_ERROR_OUT_OF_MEMORY, &refusal);
    else if (call->recorded)
        results_record(call);
    turns_end(call);
    errno = saved_errno;
    return call->status;
}
