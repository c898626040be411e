#include "inject/hooks/limits.h"

#include "common/sizes.h"
#include "common/state/cards.h"
#include "inject/hooks/reserves.h"
#include "inject/record/questions.h"
#include "inject/record/session.h"
#include "inject/record/shares.h"

/* Beyond any card, and small enough to add up. */
#define LARGEST_CHARGE (UINT64_C(1) << 56)

static enum charge_type charge_type_of(const struct invocation *call)
{
    enum object_kind kind = calls[call->id].kind;

    if (kind == KIND_ASYNC && call->placement.managed)
        kind = KIND_MANAGED;
    if (call->placement.card == NO_CARD || call->placement.captured || call->arguments.unbacked)
        return CHARGE_NONE;
    switch (kind) {
    case KIND_DEVICE:
        return CHARGE_BLOCK;
    case KIND_ARRAY:
    case KIND_MIPMAP:
        return CHARGE_ARRAY;
    case KIND_MANAGED:
        return session.run->plan.memory.occupied ? CHARGE_MANAGED : CHARGE_NONE;
    case KIND_ASYNC:
        return call->placement.on_host ? CHARGE_EXACT : CHARGE_POOLED;
    case KIND_CONTEXT:
        return CHARGE_CONTEXT;
    default:
        return kinds[kind].is_memory ? CHARGE_EXACT : CHARGE_NONE;
    }
}

void limits_price(struct invocation *call)
{
    struct charge *charge = &call->charge;

    if (call->promised)
        return;
    *charge = (struct charge){.type = charge_type_of(call),
                              .card = call->placement.card,
                              .size = least(call->arguments.size, LARGEST_CHARGE)};
    if (charge->type == CHARGE_CONTEXT)
        charge->size = session.run->cards[charge->card].context_bytes;
    if (charge->type != CHARGE_POOLED)
        return;

    uint64_t handle = call->arguments.source;
    if (!handle)
        handle = ID(driver_current_pool(call->placement.device));
    charge->pool = footprint_open_pool(&recorder_lock()->ledger.footprint, handle, charge->card);
    if (charge->pool) {
        footprint_note_stream(charge->pool, invocation_stream(call));
        call->reserve = charge->pool->measured;
    } else {
        charge->type = CHARGE_EXACT;
    }
    recorder_unlock();
}

/* The driver only tells this for the current context's device. Otherwise the count has to serve. */
static uint64_t really_free(const struct invocation *call, uint64_t held)
{
    int device = call->placement.device;
    uint64_t cap = card_caps(session.run, call->placement.card).current;
    uint64_t bytes;

    if (driver_current_device() == device && driver_free_memory(&bytes))
        return bytes;
    return beyond(cap ? cap : driver_total_memory(device), held);
}

/*
 * Managed memory takes nothing until it is touched, and touching more than is free can hang a full
 * card. So while there is any, everything must fit beside all of it.
 */
static uint64_t managed_limit(const struct invocation *call, uint64_t cap, struct usage usage)
{
    struct card *card = &session.run->cards[call->placement.card];

    if (call->charge.type != CHARGE_MANAGED)
        return usage.managed ? beyond(cap, card->unseen) : NO_LIMIT;

    uint64_t whole = usage.held + really_free(call, usage.held);
    if (!usage.managed)
        card->unseen = beyond(cap, whole);
    return least(whole, beyond(cap, card->unseen));
}

/* What the card's account may come to. With no counted cap, that depends on the real card. */
static uint64_t limit_for(const struct invocation *call)
{
    const struct memory_plan *plan = &session.run->plan.memory;
    int card = call->placement.card;
    uint64_t limit = card_counted_cap(session.run, card);

    if (limit != NO_LIMIT || card == HOST_CARD || (!plan->occupied && !plan->delay_type))
        return limit;

    struct usage usage = card_usage(session.run, card);
    if (plan->occupied)
        limit = managed_limit(call, card_caps(session.run, card).current, usage);
    /* A pool would hand a delayed block out again, out of a reserve that is paid for. */
    if (usage.delayed || (plan->delay_type && call->charge.type == CHARGE_POOLED))
        limit = least(limit, usage.held + really_free(call, usage.held));
    return limit;
}

/* Holds the bytes for the call, until its result is recorded. */
static bool promise(struct invocation *call, uint64_t *need)
{
    struct footprint *footprint = &recorder_lock()->ledger.footprint;
    struct pool *pool = call->charge.pool;
    uint64_t reserve = pool ? pool->charged : 0;

    footprint_add(footprint, &call->charge);
    *need = shares_unpublished(footprint, call->charge.card);
    call->promised = shares_publish(footprint, call->charge.card, call->limit);
    if (!call->promised)
        footprint_remove(footprint, &call->charge, false);
    if (!call->promised && pool)
        footprint_set_reserve(footprint, pool, reserve);
    recorder_unlock();
    return call->promised;
}

static bool fits(struct invocation *call, uint64_t *need)
{
    call->limit = limit_for(call);
    if (call->limit == NO_LIMIT)
        return true;
    if (calls[call->id].effect == EFFECT_GRAPH_LAUNCH)
        return reserves_fit_graph(call, need);
    return promise(call, need);
}

/* The driver, too, takes back this process's idle reserves before it gives up. */
static bool fits_at_all(struct invocation *call, uint64_t *need)
{
    if (fits(call, need))
        return true;
    card_roll_call(session.run, call->placement.card);
    reserves_release(call->placement.card);
    return fits(call, need);
}

static struct refusal refusal_for(const struct invocation *call, uint64_t need)
{
    struct usage usage = card_usage(session.run, call->placement.card);
    struct refusal refusal = {
        .cause = call->placement.card == HOST_CARD ? REFUSED_BY_PINNED_CAP : REFUSED_BY_CAP,
        .card = call->placement.card,
        .size = call->arguments.size,
        .need = need,
        .room = usage_room(usage, call->limit),
    };

    if (session.run->plan.memory.delay_type && usage.held + need <= call->limit)
        refusal.cause = REFUSED_BY_DELAY;
    return refusal;
}

void limits_update(void)
{
    if (!session.run->plan.memory.occupied)
        return;
    recorder_lock();
    questions_ask_tenant();
    recorder_unlock();
}

bool limits_admit(struct invocation *call, struct refusal *refusal)
{
    int card = call->placement.card;
    uint64_t need = 0;

    if (call->charge.type == CHARGE_NONE && calls[call->id].effect != EFFECT_GRAPH_LAUNCH)
        return true;
    limits_update();

    bool is_counted = card_counted_cap(session.run, card) != NO_LIMIT;
    bool is_small = call->charge.type == CHARGE_BLOCK && shares_a_page(call->charge.size);
    if (call->is_made || (is_counted && is_small && !session.run->plan.memory.delay_type)) {
        call->limit = card_counted_cap(session.run, card);
        call->on_trial = is_counted;
        return true;
    }
    call->on_trial = is_counted && call->charge.pool;
    if (fits_at_all(call, &need))
        return true;
    *refusal = refusal_for(call, need);
    if (is_small) {
        /* The room in a page may be what a delayed free has left. */
        call->on_trial = !card_usage(session.run, card).delayed;
        refusal->cause = REFUSED_BY_DELAY;
        return call->on_trial;
    }

    /* What no cap and no delay stands in the way of is for the driver to refuse. */
    return refusal->cause == REFUSED_BY_CAP && !card_caps(session.run, card).current;
}

bool limits_cover(struct ledger *ledger, struct invocation *call)
{
    call->charge.address = *(const CUdeviceptr *)call->arguments.out;
    if (!call->charge.pool)
        return footprint_has_page(&ledger->footprint, call->charge.card, call->charge.address);
    reserves_follow(ledger, call);
    return call->is_measured;
}

static void take_back(const struct invocation *call)
{
    enum call_id id =
        calls[call->id].is_per_thread ? CALL_cuMemFreeAsync_ptsz : CALL_cuMemFreeAsync;
    __typeof__(cuMemFreeAsync) *free_in_order = driver_own(id);
    __typeof__(cuMemFree_v2) *free_now = driver_own(CALL_cuMemFree_v2);

    if (call->charge.pool)
        free_in_order(call->charge.address, call->arguments.stream);
    else
        free_now(call->charge.address);
    if (call->promised) {
        footprint_remove(&recorder_lock()->ledger.footprint, &call->charge, false);
        recorder_unlock();
    }
}

bool limits_confirm(struct invocation *call, struct refusal *refusal)
{
    uint64_t need = 0;
    bool stands = call->promised || fits_at_all(call, &need);

    if (stands && call->charge.pool) {
        need = reserves_excess(call);
        stands = !need;
    }
    if (stands)
        return true;
    take_back(call);
    *refusal = refusal_for(call, need);
    return false;
}

bool limits_explain_failure(const struct invocation *call, struct refusal *refusal)
{
    int card = call->placement.card;

    if (!session.run->plan.memory.occupied || card == HOST_CARD)
        return false;
    *refusal = (struct refusal){
        .cause = REFUSED_BY_CAP,
        .card = card,
        .size = call->arguments.size,
        .need = call->charge.size,
        .room = really_free(call, card_usage(session.run, card).held),
    };
    return true;
}
