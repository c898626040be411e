#include "inject/hooks/library_calls.h"

#include <errno.h>
#include <string.h>

#include "inject/hooks/bindings.h"
#include "inject/hooks/captures.h"
#include "inject/hooks/decision.h"
#include "inject/hooks/enclosure.h"
#include "inject/hooks/id_cache.h"
#include "inject/hooks/last_error.h"
#include "inject/hooks/null_operands.h"
#include "inject/hooks/results.h"
#include "inject/record/session.h"

struct library_call {
    struct invocation base;
    int version;
    const uint64_t *words;
    uint64_t made; /* the ledger's id of the new object */
};

/* A framework makes hundreds of descriptors in a step. They are not judged, and so not recorded. */
static struct id_cache unrecorded;

static bool is_cudnn_8(enum call_id id, int version)
{
    return calls[id].file == FILE_CUDNN && version == VERSION_OF_CUDNN_8;
}

static int in_own_numbers(enum call_id id, int version, int code)
{
    const struct status *status = is_cudnn_8(id, version) ? status_by_code(API_CUDNN, code) : NULL;
    return status ? status->cudnn_8_code : code;
}

static void *output_of(const struct library_call *call)
{
    return (void *)call->words[calls[call->base.id].output]; // NOLINT(performance-no-int-to-ptr)
}

static size_t output_size(const struct call *row)
{
    return row->effect == EFFECT_MAKE && row->kind == KIND_FFT_PLAN ? sizeof(int)
                                                                    : sizeof(uint64_t);
}

/* A plan is a small number, which each loaded copy of cuFFT counts for itself. */
static uint64_t id_of(const struct call *row, const struct binding *binding, uint64_t word)
{
    return row->kind == KIND_FFT_PLAN ? (uint32_t)word | binding->copy << 32 : word;
}

static void report_inner_faults(const struct library_call *call, const struct enclosure *seen)
{
    struct surfacing now = {(int32_t)call->base.status, true,
                            is_cudnn_8(call->base.id, call->version)};

    for (unsigned i = 0; i < seen->fault_count; i++)
        if (!seen->faults[i]->surfacing.status)
            seen->faults[i]->surfacing = now;
}

/* What the library allocated belongs to the call's handle. A failed call may have left none. */
static void settle(const struct library_call *call, const struct enclosure *seen)
{
    const struct call *row = &calls[call->base.id];
    struct ledger *ledger = &recorder_lock()->ledger;
    uint64_t id = row->effect == EFFECT_USE ? call->base.arguments.object : call->made;
    struct object *handle = id ? ledger_find(ledger, row->kind, id, 0) : NULL;
    bool failed = call->base.status != CUDA_SUCCESS && call->base.site;

    report_inner_faults(call, seen);
    if (handle && (handle->state != OBJECT_LIVE || !handle->account))
        handle = NULL;
    if (seen->made_in &&
        !ledger_settle(ledger, seen->made_in, handle, failed ? &call->base.site->kept : NULL))
        session_note_gap(GAP_RECORDS);
    recorder_unlock();
}

static void note_storage(const struct library_call *call)
{
    struct object *plan = ledger_find(&recorder_lock()->ledger, KIND_FFT_PLAN, call->made, 0);

    if (plan && plan->state == OBJECT_LIVE)
        ledger_note_storage(plan, (uintptr_t)output_of(call));
    recorder_unlock();
}

/* Returns the library's errno. */
static int make_call(struct library_call *call, const struct binding *binding, int saved_errno)
{
    const struct call *row = &calls[call->base.id];
    struct enclosure seen;

    enclosure_enter(call->base.id);
    errno = saved_errno;
    call->base.status = (CUresult)call_with_words(binding->real, call->words);
    saved_errno = errno;

    bool outermost = enclosure_leave(call->base.id, &seen);
    if (call->base.arguments.out && call->base.status == CUDA_SUCCESS) {
        memcpy(&call->made, output_of(call), output_size(row));
        call->made = id_of(row, binding, call->made);
        /* The last one at this address may have been destroyed past the hooks. */
        if (call->base.recorded)
            id_cache_take(&unrecorded, call->made);
        else
            id_cache_add(&unrecorded, call->made);
    }
    if (call->base.recorded)
        results_record(&call->base);
    if (call->made && row->kind == KIND_FFT_PLAN)
        note_storage(call);
    if (outermost && (seen.made_in || seen.fault_count))
        settle(call, &seen);
    return saved_errno;
}

static bool needs_record(const struct invocation *call)
{
    if (!call->anonymous || decision_heeds(call->id))
        return decision_is_needed(call->id);
    return calls[call->id].effect == EFFECT_RELEASE &&
           !id_cache_take(&unrecorded, call->arguments.object);
}

static int follow(struct library_call *call, const struct binding *binding, int saved_errno)
{
    struct invocation *base = &call->base;
    const struct call *row = &calls[base->id];

    if (session.process && !(session.process->apis_seen >> call_api(base->id) & 1))
        session.process->apis_seen |= 1U << call_api(base->id);
    if (row->effect == EFFECT_MAKE)
        base->arguments.out = output_of(call) ? &call->made : NULL;
    else
        base->arguments.object = id_of(row, binding, call->words[0]);
    /* Unless the driver says more. A descriptor belongs to no device. */
    base->placement = (struct placement){
        .device = -1, .card = NO_CARD, .usable = true, .capturing = captures_open()};
    base->anonymous =
        kinds[row->kind].is_descriptor &&
        (row->effect == EFFECT_RELEASE || (binding->is_foreign && *binding->is_foreign));
    base->recorded = needs_record(base);
    if (base->recorded)
        decision_make(base);
    if (base->site && base->site->answer.is_foreign && binding->is_foreign)
        *binding->is_foreign = true;
    if (base->status == CUDA_SUCCESS) {
        errno = make_call(call, binding, saved_errno);
        return (int)base->status;
    }
    if (row->failed_output == OUTPUT_ZEROED && output_of(call))
        memset(output_of(call), 0, output_size(row));
    errno = saved_errno;
    return in_own_numbers(base->id, call->version, (int)base->status);
}

static int read_last_error(enum call_id id, const struct binding *binding, const uint64_t *words)
{
    int status = call_with_words(binding->real, words);
    int saved_errno = errno;

    last_error_on_read(id, status);
    errno = saved_errno;
    return status;
}

int library_call(enum call_id id, int hook, const void *caller, const uint64_t words[MAX_WORDS])
{
    int saved_errno = errno;
    struct binding binding = bindings_find(id, hook, caller);

    errno = saved_errno;
    if (!binding.real)
        bindings_give_up(id, hook);
    /* A library that calls its own entry points is still in the program's one call. */
    if (binding.is_internal || binding.version < 0 || enclosure_has(call_api(id)) ||
        !recorder_start())
        return call_with_words(binding.real, words);
    if (call_api(id) == API_RUNTIME)
        return read_last_error(id, &binding, words);
    null_operands_check(id, words);
    return follow(&(struct library_call){.base.id = id, .version = binding.version, .words = words},
                  &binding, saved_errno);
}
