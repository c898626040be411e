#include "inject/hooks/dispatch.h"

#include <errno.h>
#include <string.h>

#include "common/clock.h"
#include "inject/hooks/api.h"
#include "inject/hooks/effects.h"
#include "inject/hooks/limits.h"
#include "inject/hooks/placement.h"
#include "inject/hooks/queries.h"
#include "inject/hooks/reserves.h"
#include "inject/hooks/routes.h"
#include "inject/hooks/start_up.h"
#include "inject/record/iterations.h"
#include "inject/record/journal.h"
#include "inject/record/misuses.h"
#include "inject/record/python.h"
#include "inject/record/session.h"
#include "inject/record/sites.h"

/*
 * Set while this thread is in a real call. Another preload that looks the driver up gets our hooks
 * back; its calls are the same call, and go straight to the driver.
 */
static _Thread_local bool inside_call;

static bool makes_something(const struct call *row)
{
    return row->effect == EFFECT_MAKE || class_can_fail(row->class);
}

static bool is_query(const struct call *row)
{
    return row->effect == EFFECT_QUERY || row->effect == EFFECT_NVML_QUERY;
}

static bool needs_placement(const struct call *row)
{
    return makes_something(row) || row->kind == KIND_CONTEXT || row->effect == EFFECT_QUERY ||
           row->effect == EFFECT_GRAPH_LAUNCH;
}

static bool needs_site(const struct call *row)
{
    return makes_something(row) || row->effect == EFFECT_RELEASE || row->effect == EFFECT_UNMAP;
}

/* A call that the driver would refuse anyway, or that needs no memory, cannot run out of it. */
static bool can_fail(const struct invocation *call)
{
    const struct call *row = &calls[call->id];
    const struct arguments *arguments = &call->arguments;

    return class_can_fail(row->class) && call->site && call->placement.usable && !call->misuse &&
           !arguments->invalid && (arguments->out || row->effect != EFFECT_MAKE) &&
           (arguments->size || row->class == CLASS_HANDLE);
}

static bool takes_memory(const struct recorder *recorder, const struct invocation *call)
{
    const struct call *row = &calls[call->id];

    if (!call->placement.usable || call->placement.captured)
        return false;
    if (row->effect == EFFECT_GRAPH_LAUNCH)
        return recorder->has_graph_memory;
    return row->kind == KIND_CONTEXT || (kinds[row->kind].is_memory && can_fail(call));
}

static void find_site(struct invocation *call)
{
    enum call_class class = calls[call->id].class;

    if (class == CLASS_ALLOC && call->placement.on_host)
        class = CLASS_PINNED;
    call->site = sites_find(call->id, class);
    if (call->site)
        call->site->calls++;
}

/* Recorded before the real call, because some misuses crash the driver. */
static void note_misuse(const struct recorder *recorder, struct invocation *call)
{
    struct suspicion suspicion = effects_suspect(recorder, call);

    if (suspicion.type == MISUSE_NONE)
        return;
    if (!call->site)
        find_site(call);
    call->misuse = misuses_add(call->site, suspicion);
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
        find_site(call);
    note_misuse(recorder, call);
    call->takes_memory = takes_memory(recorder, call);
    if (can_fail(call))
        status = faults_decide(&recorder->triggers, call->site, call->arguments.size,
                               call->placement.device);
    recorder_unlock();
    return status;
}

/* The last step of every call, with the lock held. */
static void conclude(struct recorder *recorder, const struct invocation *call)
{
    if (call->takes_memory && class_can_fail(calls[call->id].class))
        session.run->cards[call->placement.card].attempts++;
    triggers_on_call(&recorder->triggers, call->id);
}

static void record_refusal(struct invocation *call, const struct refusal *refusal)
{
    if (!call->site)
        find_site(call);
    if (call->site)
        faults_refuse(call->site, refusal);
}

/* Leaves the outputs as the driver does when it fails. */
static void write_failed_outputs(const struct invocation *call)
{
    const struct arguments *arguments = &call->arguments;
    enum failed_output output = calls[call->id].failed_output;

    if (output != OUTPUT_KEPT)
        memset(arguments->out, output == OUTPUT_ONES ? 0xff : 0, sizeof(uint64_t));
    if (arguments->pitch)
        *arguments->pitch = pitch_of(arguments->width);
}

/* `refusal` is NULL if a rule fails the call. */
static void fail(struct invocation *call, int status, const struct refusal *refusal)
{
    struct recorder *recorder = recorder_lock();

    if (refusal)
        record_refusal(call, refusal);
    effects_note_failure(recorder, call);
    conclude(recorder, call);
    recorder_unlock();
    call->status = (CUresult)status;
    write_failed_outputs(call);
    cufault_fault_fired(calls[call->id].name, call->arguments.size, status);
}

/* Either fails the call, or prepares for the real one. */
static void decide(struct invocation *call)
{
    const struct call *row = &calls[call->id];
    struct refusal refusal;

    python_find();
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
        fail(call, status, NULL);
        return;
    }
    if (needs_placement(row))
        limits_price(call);
    if (call->takes_memory && !limits_admit(call, &refusal)) {
        fail(call, CUDA_ERROR_OUT_OF_MEMORY, &refusal);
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
    if (call->recorded && is_query(&calls[call->id]))
        limits_update();
    if (call->status != CUDA_SUCCESS)
        real = NULL;
    call->outermost = real && !inside_call;
    inside_call |= call->outermost;
    errno = saved_errno;
    return real;
}

static void record_error(struct recorder *recorder, struct invocation *call)
{
    const struct call *row = &calls[call->id];

    if (row->effect == EFFECT_INIT)
        session.run->init_status = (int32_t)call->status;
    if (call->status == CUDA_ERROR_OUT_OF_MEMORY && can_fail(call)) {
        call->site->real_failures++;
        effects_note_failure(recorder, call);
    }
    /* Another thread may have released the object since the first look. */
    if (row->effect == EFFECT_RELEASE && !call->misuse && call->status == CUDA_ERROR_INVALID_VALUE)
        note_misuse(recorder, call);
}

static void record_result(struct invocation *call)
{
    const struct call *row = &calls[call->id];
    bool accepted = call->status == CUDA_SUCCESS;
    struct refusal refusal;
    bool crowded_out = call->status == CUDA_ERROR_OUT_OF_MEMORY && call->takes_memory &&
                       limits_explain_failure(call, &refusal);

    if (accepted && row->effect == EFFECT_LOOKUP)
        routes_redirect(&call->arguments.lookup, call->arguments.out);
    if (accepted && row->effect == EFFECT_PRIMARY_END)
        call->placement.usable = driver_primary_is_active(call->arguments.device);
    if (accepted && is_query(row))
        queries_correct(call);

    struct recorder *recorder = recorder_lock();
    recorder->ledger.time = now();
    if (call->promised)
        footprint_remove(&recorder->ledger.footprint, &call->charge, false);
    if (accepted && call->misuse)
        call->misuse->count--;
    if (accepted)
        effects_apply(recorder, call);
    else
        record_error(recorder, call);
    if (crowded_out)
        record_refusal(call, &refusal);
    start_up_after(call);
    conclude(recorder, call);
    recorder_unlock();
    reserves_after(call);
}

CUresult dispatch_end(struct invocation *call, CUresult status)
{
    int saved_errno = errno;
    struct refusal refusal;

    if (call->outermost)
        inside_call = false;
    call->status = status;
    if (call->on_trial && status == CUDA_SUCCESS && !limits_confirm(call, &refusal))
        fail(call, CUDA_ERROR_OUT_OF_MEMORY, &refusal);
    else if (call->recorded)
        record_result(call);
    errno = saved_errno;
    return call->status;
}
