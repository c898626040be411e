#include "inject/hooks/results.h"

#include <string.h>

#include "common/clock.h"
#include "inject/hooks/api.h"
#include "inject/hooks/effects.h"
#include "inject/hooks/limits.h"
#include "inject/hooks/queries.h"
#include "inject/hooks/reserves.h"
#include "inject/hooks/routes.h"
#include "inject/hooks/start_up.h"
#include "inject/record/session.h"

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
        invocation_find_site(call);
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

void results_fail(struct invocation *call, int status, const struct refusal *refusal)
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

static void record_error(struct recorder *recorder, struct invocation *call, bool crowded_out)
{
    const struct call *row = &calls[call->id];

    if (row->effect == EFFECT_INIT)
        session.run->init_status = (int32_t)call->status;
    if (call->status == CUDA_ERROR_OUT_OF_MEMORY && invocation_can_fail(call)) {
        call->site->real_failures += !crowded_out;
        effects_note_failure(recorder, call);
    }
    /* Another thread may have released the object since the first look. */
    if (row->effect == EFFECT_RELEASE && !call->misuse && call->status == CUDA_ERROR_INVALID_VALUE)
        invocation_note_misuse(recorder, call);
}

void results_record(struct invocation *call)
{
    const struct call *row = &calls[call->id];
    bool accepted = call->status == CUDA_SUCCESS;
    struct refusal refusal;
    bool crowded_out = call->status == CUDA_ERROR_OUT_OF_MEMORY && call->takes_memory &&
                       limits_explain_failure(call, &refusal);

    if (accepted && row->effect == EFFECT_LOOKUP)
        routes_redirect(&call->arguments.lookup, call->arguments.out);
    if (accepted && row->effect == EFFECT_PRIMARY_END)
        call->placement.primary_is_active = driver_primary_is_active(call->arguments.device);
    if (accepted && row->class == CLASS_QUERY)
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
        record_error(recorder, call, crowded_out);
    if (crowded_out)
        record_refusal(call, &refusal);
    start_up_after(call);
    conclude(recorder, call);
    recorder_unlock();
    reserves_after(call);
}
