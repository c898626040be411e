#include "inject/hooks/express.h"

#include <errno.h>

#include "common/hash.h"
#include "common/rare.h"
#include "inject/hooks/captures.h"
#include "inject/hooks/dispatch.h"
#include "inject/hooks/effects.h"
#include "inject/hooks/enclosure.h"
#include "inject/hooks/placement.h"
#include "inject/hooks/reserves.h"
#include "inject/record/faults.h"
#include "inject/record/journal.h"
#include "inject/record/session.h"
#include "inject/record/sites.h"

enum {
    HANDED_OUT_BITS = 12
};

/*
 * Some of the blocks that came this way and are not yet freed. Any other free may be a misuse,
 * which has to be on record before the driver sees it.
 */
static _Atomic uint64_t handed_out[1 << HANDED_OUT_BITS];

static _Atomic uint64_t *place_of(uint64_t address)
{
    return &handed_out[hash_place(address, HANDED_OUT_BITS)];
}

static bool is_likely(const struct express_call *call)
{
    const struct call *row = &calls[call->id];

    if (row->effect == EFFECT_RELEASE)
        return call->object && *place_of(call->object) == call->object;
    return call->size && (row->kind == KIND_ASYNC ? call->size <= recorder_pool_room()
                                                  : shares_a_page(call->size));
}

static bool plan_needs_long_way(const struct state_plan *plan)
{
    return plan->memory.delay_type != DELAY_NONE || plan->memory.occupied ||
           plan->iteration.type == EVENT_TIME;
}

__attribute__((flatten)) void *express_begin(struct express_call *call)
{
    void *real = is_likely(call) ? dispatch_shortcut(call->id) : NULL;

    if (!real || plan_needs_long_way(&session.run->plan) || captures_open() ||
        enclosure_call() != CALL_COUNT)
        return NULL;
    if (call->object)
        atomic_store_explicit(place_of(call->object), 0, memory_order_relaxed);
    call->ticket = recorder_ticket();
    dispatch_enter();
    return real;
}

static bool lies_in_page(struct ledger *ledger, const struct object *old, uint64_t size,
                         uint64_t context)
{
    return old->kind == KIND_DEVICE && old->charge_type == CHARGE_BLOCK &&
           old->context == context && size <= old->size &&
           footprint_has_page(&ledger->footprint, old->card, old->id);
}

static struct site_record *count_at_site(const struct express_call *call)
{
    struct site_record *site = sites_find(call->id, calls[call->id].class, CALL_COUNT);

    if (site)
        site->calls++;
    return site;
}

static void note_stream(const struct express_call *call, const struct object *block)
{
    if (calls[call->id].kind == KIND_ASYNC && block->charge_type == CHARGE_POOLED)
        footprint_note_stream(block->pool, placement_stream_of(call->id, call->stream));
}

/* The exact time is dear, and only needed where it dates a peak or a trough. */
static void set_time(struct ledger *ledger, const struct account *account, uint64_t bytes)
{
    bool is_extreme = bytes > account->peak_bytes || bytes < account->trough_bytes;

    ledger->time = is_extreme ? recorder_now() : recorder_rough_now();
}

static bool renew(struct recorder *recorder, const struct express_call *call, uint64_t context)
{
    struct ledger *ledger = &recorder->ledger;
    uint64_t address = *(const CUdeviceptr *)call->out;
    struct object *block = ledger_find(ledger, KIND_DEVICE, address, 0);

    if (!block || block->id != address || block->state != OBJECT_RELEASED ||
        !(calls[call->id].kind == KIND_ASYNC ? reserves_cover(block, address, call->size)
                                             : lies_in_page(ledger, block, call->size, context)))
        return false;

    struct site_record *site = count_at_site(call);
    if (!site)
        return false;
    faults_count_chance(site);
    set_time(ledger, &site->account, account_live(&site->account).bytes + call->size);
    ledger_reopen(ledger, block);
    block->size = call->size;
    effects_set_maker(block, recorder, site);
    note_stream(call, block);
    if (block->charge_type == CHARGE_POOLED)
        footprint_show_idle(block->pool, &site->account);
    ledger_enter(ledger, block);
    if (block->charge_type == CHARGE_POOLED)
        footprint_note_idle_peak(block->pool);
    journal_open()->last_active_at = ledger->time;
    atomic_store_explicit(place_of(address), address, memory_order_relaxed);
    return true;
}

static bool release(struct recorder *recorder, const struct express_call *call)
{
    struct ledger *ledger = &recorder->ledger;
    struct object *block = ledger_find(ledger, KIND_DEVICE, call->object, 0);

    if (!block || !block->account)
        return false;

    struct site_record *site = count_at_site(call);
    set_time(ledger, block->account, account_live(block->account).bytes - block->size);
    note_stream(call, block);
    ledger_release_found(ledger, block,
                         &(struct release){calls[call->id].kind, call->object, call->ticket,
                                           site ? journal_offset(&site->record) : 0, false});
    return true;
}

static bool record(const struct express_call *call)
{
    const struct call *row = &calls[call->id];
    bool is_plain = row->kind == KIND_DEVICE;
    bool is_release = row->effect == EFFECT_RELEASE;
    uint64_t context = is_plain && !is_release ? ID(driver_current_context()) : 0;
    struct recorder *recorder = recorder_lock();
    bool is_done = is_release ? release(recorder, call) : renew(recorder, call, context);

    recorder_unlock();
    if (is_done && is_plain && is_release)
        reserves_measure();
    return is_done;
}

RARE static CUresult take_long_way(const struct express_call *made, CUresult status)
{
    struct invocation call = {.id = made->id,
                              .arguments = {.out = made->out,
                                            .object = made->object,
                                            .source = made->source,
                                            .size = made->size,
                                            .stream = made->stream},
                              .ticket = made->ticket};

    return dispatch_afterwards(&call, status);
}

__attribute__((flatten)) CUresult express_end(const struct express_call *call, CUresult status)
{
    int saved_errno = errno;

    dispatch_leave();
    if (status != CUDA_SUCCESS || !record(call))
        status = take_long_way(call, status);
    errno = saved_errno;
    return status;
}
