#include "inject/hooks/dispatch.h"

#include <errno.h>
#include <string.h>

#include "inject/hooks/api.h"
#include "inject/hooks/effects.h"
#include "inject/hooks/placement.h"
#include "inject/hooks/routes.h"
#include "inject/record/faults.h"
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

/* Returns the status to fail the call with, or 0. */
static int decide(struct invocation *call)
{
    const struct call *row = &calls[call->id];
    int status = 0;

    python_find();
    if (makes_something(row)) {
        placement_ask_driver(call);
        note_device_name(call->placement.device);
    }

    struct recorder *recorder = recorder_lock();
    journal_open();
    call->ticket = recorder->ledger.serial;
    if (makes_something(row))
        placement_ask_ledger(call, &recorder->ledger);
    if (needs_site(row))
        find_site(call);
    note_misuse(recorder, call);
    if (can_fail(call))
        status = faults_decide(&recorder->triggers, call->site, call->arguments.size,
                               call->placement.device);
    if (status) {
        effects_note_failure(recorder, call);
        triggers_on_call(&recorder->triggers, call->id);
    }
    recorder_unlock();
    return status;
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

void *dispatch_begin(struct invocation *call)
{
    int saved_errno = errno;
    void *real = inside_call ? driver_own(call->id) : driver_next(call->id);

    call->status = real ? CUDA_SUCCESS : CUDA_ERROR_NOT_FOUND;
    call->recorded = real && !inside_call && recorder_start();
    if (call->recorded)
        call->status = (CUresult)decide(call);
    if (call->recorded && call->status != CUDA_SUCCESS) {
        write_failed_outputs(call);
        cufault_fault_fired(calls[call->id].name, call->arguments.size, (int)call->status);
        real = NULL;
    }
    call->outermost = real && !inside_call;
    inside_call |= call->outermost;
    errno = saved_errno;
    return real;
}

static void record_refusal(struct recorder *recorder, struct invocation *call)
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
    enum call_effect effect = calls[call->id].effect;
    bool accepted = call->status == CUDA_SUCCESS;

    if (accepted && effect == EFFECT_LOOKUP)
        routes_redirect(&call->arguments.lookup, call->arguments.out);
    if (accepted && effect == EFFECT_PRIMARY_END)
        call->placement.usable = driver_primary_is_active(call->arguments.device);

    struct recorder *recorder = recorder_lock();
    if (accepted && call->misuse)
        call->misuse->count--;
    if (accepted)
        effects_apply(recorder, call);
    else
        record_refusal(recorder, call);
    triggers_on_call(&recorder->triggers, call->id);
    recorder_unlock();
}

CUresult dispatch_end(struct invocation *call, CUresult status)
{
    int saved_errno = errno;

    if (call->outermost)
        inside_call = false;
    call->status = status;
    if (call->recorded)
        record_result(call);
    errno = saved_errno;
    return status;
}
