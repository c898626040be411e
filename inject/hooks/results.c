#include "inject/hooks/results.h"

#include <string.h>

#include "common/calls/statuses.h"
#include "common/rare.h"
#include "inject/api/api.h"
#include "inject/hooks/captures.h"
#include "inject/hooks/current_pool.h"
#include "inject/hooks/debugger.h"
#include "inject/hooks/effects.h"
#include "inject/hooks/enclosure.h"
#include "inject/hooks/last_error.h"
#include "inject/hooks/limits.h"
#include "inject/hooks/poison.h"
#include "inject/hooks/queries.h"
#include "inject/hooks/reserves.h"
#include "inject/hooks/routes.h"
#include "inject/hooks/start_up.h"
#include "inject/hooks/suspicions.h"
#include "inject/record/moment.h"
#include "inject/record/session.h"

/* The last step of every call, with the lock held. */
static void conclude(struct recorder *recorder, const struct invocation *call)
{
    if (session.run->plan.memory.delay_type == DELAY_ALLOCS && call->takes_memory &&
        class_allocates(calls[call->id].class))
        session.run->cards[call->placement.card].attempts++;
    triggers_on_call(&recorder->triggers, call->id);
}

static void record_refusal(struct invocation *call, const struct refusal *refusal)
{
    if (!call->site)
        invocation_find_site(call);
    if (call->site)
        faults_refuse(call->site, refusal);
    enclosure_note_fault(call->site);
}

static void clear(uint64_t *output)
{
    if (output)
        *output = 0;
}

void results_imitate(struct invocation *call, int status)
{
    const struct arguments *arguments = &call->arguments;
    enum failed_output output = calls[call->id].failed_output;

    call->status = (CUresult)status;
    if (output != OUTPUT_KEPT && arguments->out)
        memset(arguments->out, output == OUTPUT_ONES ? 0xff : 0, sizeof(uint64_t));
    if (output == OUTPUT_ZEROED) {
        clear(arguments->answer.free);
        clear(arguments->answer.total);
    }
    if (arguments->pitch)
        *arguments->pitch = pitch_of(arguments->width);
    if (arguments->instantiation)
        arguments->instantiation->result_out = CUDA_GRAPH_INSTANTIATE_ERROR;
}

static void note_failure(struct recorder *recorder, const struct invocation *call, int status)
{
    effects_note_failure(recorder, call);
    if (call_api(call->id) == API_DRIVER)
        last_error_on_failure(call, status);
}

static void deliver_fault(struct invocation *call, int status)
{
    enclosure_note_fault(call->site);
    results_imitate(call, status);
    poison_start(call, status);
    debugger_await();
    cufault_fault_fired(calls[call->id].name, call->arguments.size, status);
}

RARE void results_fail(struct invocation *call, int status, const struct refusal *refusal)
{
    struct recorder *recorder = recorder_lock();

    if (refusal)
        record_refusal(call, refusal);
    note_failure(recorder, call, status);
    conclude(recorder, call);
    recorder_unlock();
    deliver_fault(call, status);
}

/* A library may report a lack of memory with any status. */
static bool ran_short(const struct invocation *call)
{
    if (call_api(call->id) == API_DRIVER)
        return call->status == CUDA_ERROR_OUT_OF_MEMORY;
    return calls[call->id].effect == EFFECT_MAKE;
}

static void record_error(struct recorder *recorder, struct invocation *call, bool crowded_out)
{
    const struct call *row = &calls[call->id];

    if (row->effect == EFFECT_INIT)
        session.run->init_status = (int32_t)call->status;
    if (ran_short(call) && invocation_can_fail(call)) {
        call->site->real_failures += !crowded_out;
        note_failure(recorder, call, (int)call->status);
    }
    /* Another thread may have released the object since the first look. */
    if (row->effect == EFFECT_RELEASE && !call->misuse && call->status == CUDA_ERROR_INVALID_VALUE)
        suspicions_note(recorder, call);
}

/* What an accepted call needs done before the lock is taken. */
static void follow_in_driver(struct invocation *call)
{
    const struct call *row = &calls[call->id];

    if (row->effect == EFFECT_LOOKUP)
        routes_redirect(&call->arguments.lookup, call->arguments.out);
    if (row->effect == EFFECT_PRIMARY_END)
        call->placement.primary_is_active = driver_primary_is_active(call->arguments.device);
    if (row->class == CLASS_QUERY)
        queries_correct(call);
}

/* A kernel has died, and the driver refuses every call. The program has still done its part. */
static bool is_release_in_vain(const struct invocation *call)
{
    const struct status *status = calls[call->id].effect == EFFECT_RELEASE
                                      ? status_by_code(call_api(call->id), (int)call->status)
                                      : NULL;

    return status && status->sticky;
}

void results_record(struct invocation *call)
{
    bool accepted = call->status == CUDA_SUCCESS;
    struct refusal refusal;
    bool crowded_out = call->status == CUDA_ERROR_OUT_OF_MEMORY && call->takes_memory &&
                       limits_explain_failure(call, &refusal);

    if (accepted)
        follow_in_driver(call);

    struct recorder *recorder = recorder_lock();
    if (accepted && call->on_trial && !limits_cover(&recorder->ledger, call)) {
        recorder_unlock();
        if (!limits_confirm(call, &refusal)) {
            results_fail(call, CUDA_ERROR_OUT_OF_MEMORY, &refusal);
            return;
        }
        recorder_lock();
    }
    recorder->ledger.time = moment_exact();
    recorder->ledger.footprint.delays_frees = session.run->plan.memory.delay_type != DELAY_NONE;
    if (call->promised)
        footprint_remove(&recorder->ledger.footprint, &call->charge, false);
    reserves_follow(&recorder->ledger, call);
    if (accepted && call->misuse)
        call->misuse->count--;
    if (accepted || is_release_in_vain(call))
        effects_apply(recorder, call);
    else
        record_error(recorder, call, crowded_out);
    if (crowded_out)
        record_refusal(call, &refusal);
    if (call->forced)
        note_failure(recorder, call, call->forced);
    captures_follow(recorder, call);
    current_pool_follow(call->id);
    start_up_after(call);
    conclude(recorder, call);
    recorder_unlock();
    reserves_after(call);
    if (call->forced)
        deliver_fault(call, call->forced);
}
