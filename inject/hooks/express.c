#include "inject/hooks/express.h"

#include <errno.h>

#include "common/rare.h"
#include "inject/hooks/captures.h"
#include "inject/hooks/current_pool.h"
#include "inject/hooks/dispatch.h"
#include "inject/hooks/effects.h"
#include "inject/hooks/enclosure.h"
#include "inject/hooks/id_cache.h"
#include "inject/hooks/reserves.h"
#include "inject/record/faults.h"
#include "inject/record/journal.h"
#include "inject/record/moment.h"
#include "inject/record/session.h"
#include "inject/record/sites.h"

/*
 * Some of the blocks that came this way and are not yet freed. Any other free may be a misuse,
 * which has to be on record before the driver sees it.
 */
static struct id_cache handed_out;

static bool is_likely(const struct express_call *call)
{
    if (!call->is_release)
        return call->size && (call->kind == KIND_ASYNC || shares_a_page(call->size));
    return id_cache_take(&handed_out, call->object);
}

static struct charge promise_of(const struct express_call *call)
{
    return (struct charge){CHARGE_POOLED, call->pool->card, call->size, 0, call->pool};
}

/* A pool cannot be shrunk again at will, so it must have room for the block before it is asked. */
static bool promise(struct express_call *call)
{
    uint64_t handle = call->source ? call->source : current_pool_of(call->stream);
    struct ledger *ledger = &recorder_lock()->ledger;
    bool fits = false;

    call->pool = footprint_find_pool(&ledger->footprint, handle);
    if (call->pool) {
        struct charge charge = promise_of(call);

        call->reserve = call->pool->measured;
        footprint_note_stream(call->pool, invocation_stream_of(call->id, call->stream));
        fits = footprint_add_to_reserve(&ledger->footprint, &charge);
    }
    recorder_unlock();
    return fits;
}

static bool plan_needs_long_way(const struct state_plan *plan)
{
    return plan->memory.delay_type != DELAY_NONE || plan->memory.occupied ||
           plan->iteration.type == EVENT_TIME;
}

void *express_begin(struct express_call *call)
{
    void *real = is_likely(call) ? dispatch_shortcut(call->id) : NULL;

    if (!real || plan_needs_long_way(&session.run->plan) || captures_open() ||
        enclosure_call() != CALL_COUNT)
        return NULL;
    if (call->kind == KIND_ASYNC && !call->is_release && !promise(call))
        return NULL;
    call->ticket = recorder_ticket();
    dispatch_enter();
    return real;
}

/* Whether the new block is in memory that is charged already, and has the old one's owner. */
static bool is_like(struct ledger *ledger, const struct object *old,
                    const struct express_call *call, uint64_t context)
{
    if (call->pool)
        return reserves_cover(old, old->id, call->size) && old->pool == call->pool;
    return old->kind == KIND_DEVICE && old->charge_type == CHARGE_BLOCK &&
           old->context == context && call->size <= old->size &&
           footprint_has_page(&ledger->footprint, old->card, old->id);
}

static struct site_record *count_at_site(const struct express_call *call)
{
    struct site_record *site =
        sites_find(call->id, call->is_release ? CLASS_NONE : CLASS_ALLOC, CALL_COUNT);

    if (site)
        site->calls++;
    return site;
}

/* The exact time is dear, and only needed where it dates a peak or a trough. */
static void set_time(struct ledger *ledger, const struct account *account, uint64_t bytes)
{
    bool is_extreme = bytes > account->peak_bytes || bytes < account->trough_bytes;

    ledger->time = is_extreme ? moment_exact() : moment_rough();
}

static bool renew(struct recorder *recorder, const struct express_call *call, uint64_t context)
{
    struct ledger *ledger = &recorder->ledger;
    uint64_t address = *(const CUdeviceptr *)call->out;
    struct object *block = ledger_find(ledger, KIND_DEVICE, address, 0);

    if (!block || block->id != address || block->state != OBJECT_RELEASED ||
        !is_like(ledger, block, call, context))
        return false;

    struct site_record *site = count_at_site(call);
    if (!site)
        return false;
    faults_count_chance(site);
    set_time(ledger, &site->account, account_live(&site->account).bytes + call->size);
    ledger_reopen(ledger, block);
    block->size = call->size;
    effects_set_maker(block, recorder, site);
    if (call->pool) {
        struct charge charge = promise_of(call);

        footprint_remove(&ledger->footprint, &charge, false);
        footprint_show_idle(call->pool, &site->account);
    }
    ledger_enter(ledger, block);
    if (call->pool)
        footprint_note_idle_peak(call->pool);
    journal_open()->last_active_at = ledger->time;
    id_cache_add(&handed_out, address);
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
    if (call->kind == KIND_ASYNC && block->charge_type == CHARGE_POOLED)
        footprint_note_stream(block->pool, invocation_stream_of(call->id, call->stream));
    ledger_release_found(ledger, block,
                         &(struct release){call->kind, call->object, call->ticket,
                                           site ? journal_offset(&site->record) : 0, false});
    return true;
}

static bool record_allocation(const struct express_call *call)
{
    uint64_t context = call->kind == KIND_DEVICE ? ID(driver_current_context()) : 0;
    bool is_done = renew(recorder_lock(), call, context);

    recorder_unlock();
    return is_done;
}

/* A plain free waits for the device, and so lets the pools shrink. */
static bool record_release(const struct express_call *call)
{
    bool is_done = release(recorder_lock(), call);

    recorder_unlock();
    if (is_done && call->kind == KIND_DEVICE)
        reserves_measure();
    return is_done;
}

/* It takes a copy, so that the compiler still knows what is in the hook's own. */
RARE static CUresult take_long_way(struct express_call made, CUresult status)
{
    struct invocation call = {.id = made.id,
                              .arguments = {.out = made.out,
                                            .object = made.object,
                                            .source = made.source,
                                            .size = made.size,
                                            .stream = made.stream},
                              .ticket = made.ticket};

    if (made.pool) {
        call.charge = promise_of(&made);
        call.promised = true;
        call.reserve = made.reserve;
    }
    return dispatch_afterwards(&call, status);
}

CUresult express_end(const struct express_call *call, CUresult status)
{
    int saved_errno = errno;

    dispatch_leave();
    if (status != CUDA_SUCCESS ||
        !(call->is_release ? record_release(call) : record_allocation(call)))
        status = take_long_way(*call, status);
    errno = saved_errno;
    return status;
}
