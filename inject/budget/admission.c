#include "inject/budget/admission.h"

#include "common/clock.h"
#include "common/sizes.h"
#include "common/state/device_budget.h"
#include "inject/budget/reserves.h"
#include "inject/budget/shares.h"
#include "inject/event/placement.h"
#include "inject/state/harness_queries.h"
#include "inject/state/session.h"

/* This is more than any card has, and small enough that a sum of charges cannot overflow. */
#define LARGEST_CHARGE (UINT64_C(1) << 56)

static struct footprint *const footprint = &this_process.ledger.footprint;

static enum charge_type charge_type_of(const struct call_event *event)
{
    enum object_kind kind = calls[event->call].kind;

    if (kind == KIND_ASYNC && event->placement.managed)
        kind = KIND_MANAGED;
    if (event->placement.card == NO_CARD || event->placement.captured || event->arguments.unbacked)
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
        return event->placement.on_host ? CHARGE_EXACT : CHARGE_POOLED;
    case KIND_CONTEXT:
        return CHARGE_CONTEXT;
    default:
        return kinds[kind].is_memory && !kinds[kind].in_pool ? CHARGE_EXACT : CHARGE_NONE;
    }
}

void admission_price(struct call_event *event)
{
    struct charge *charge = &event->admission.charge;

    *charge = (struct charge){.type = charge_type_of(event),
                              .card = event->placement.card,
                              .size = min_u64(event->arguments.size, LARGEST_CHARGE)};
    if (charge->type == CHARGE_CONTEXT)
        charge->size = session.run->cards[charge->card].context_bytes;
    if (charge->type != CHARGE_POOLED)
        return;

    uint64_t handle = event->arguments.source;
    if (!handle)
        handle = placement_current_pool(event->placement.device);
    process_lock();
    charge->pool = footprint_open_pool(footprint, handle, charge->card);
    if (charge->pool) {
        footprint_note_stream(charge->pool, event_stream_id(event));
        event->admission.reserve_before = charge->pool->measured;
    } else {
        charge->type = CHARGE_EXACT;
    }
    process_unlock();
}

/*
 * The driver only tells the free memory of the current context's device. For another it is counted.
 */
static uint64_t really_free(const struct call_event *event, uint64_t held)
{
    int device = event->placement.device;
    uint64_t cap = card_caps(session.run, event->placement.card).current;
    uint64_t bytes;

    if (driver_current_device() == device && driver_free_memory(&bytes))
        return bytes;
    return sub_sat(cap ? cap : driver_total_memory(device), held);
}

/*
 * Managed memory takes nothing until it is touched, and touching more than is free can hang a full
 * card. So while there is any, everything must fit beside all of it.
 */
static uint64_t managed_limit(const struct call_event *event, uint64_t cap, struct usage usage)
{
    struct card *card = &session.run->cards[event->placement.card];

    if (event->admission.charge.type != CHARGE_MANAGED)
        return usage.managed ? sub_sat(cap, card->unseen) : NO_LIMIT;

    uint64_t whole = usage.held + really_free(event, usage.held);
    if (!usage.managed)
        card->unseen = sub_sat(cap, whole);
    return min_u64(whole, sub_sat(cap, card->unseen));
}

/* What the card's budget may come to. With no counted cap, that depends on the real card. */
static uint64_t limit_for(const struct call_event *event)
{
    const struct memory_plan *plan = &session.run->plan.memory;
    int card = event->placement.card;
    uint64_t limit = card_counted_cap(session.run, card);

    if (limit != NO_LIMIT || card == HOST_CARD || (!plan->occupied && !plan->delay_type))
        return limit;

    struct usage usage = card_usage(session.run, card);
    if (plan->occupied)
        limit = managed_limit(event, card_caps(session.run, card).current, usage);
    /*
     * A pool would hand a delayed block out again, so its allocations are always held to a limit.
     */
    if (usage.delayed || (plan->delay_type && event->admission.charge.type == CHARGE_POOLED))
        limit = min_u64(limit, usage.held + really_free(event, usage.held));
    return limit;
}

/* Adds the charge to the footprint if the card has room. The caller holds the lock. */
static bool claim(const struct admission *admission, uint64_t *need)
{
    const struct charge *charge = &admission->charge;
    uint64_t reserve = charge->pool ? charge->pool->charged : 0;

    footprint_add(footprint, charge);
    *need = shares_unpublished(charge->card);
    if (shares_publish(charge->card, admission->limit))
        return true;
    footprint_remove(footprint, charge, false);
    if (charge->pool)
        footprint_set_reserve(footprint, charge->pool, reserve);
    shares_publish(charge->card, NO_LIMIT);
    return false;
}

/* A block that fits into its pool's idle reserve takes nothing more, and needs no claim. */
static bool promise(struct admission *admission, uint64_t *need)
{
    bool may_use_reserve = admission->charge.pool && !session.run->plan.memory.delay_type;

    process_lock();
    bool has_room = (may_use_reserve && footprint_add_to_reserve(footprint, &admission->charge)) ||
                    claim(admission, need);
    process_unlock();
    if (has_room)
        admission->state = ADMISSION_PROMISED;
    return has_room;
}

static bool fits(struct call_event *event, uint64_t *need)
{
    event->admission.limit = limit_for(event);
    if (event->admission.limit == NO_LIMIT)
        return true;
    if (calls[event->call].effect == EFFECT_GRAPH_LAUNCH)
        return reserves_fit_graph(event, need);
    return promise(&event->admission, need);
}

/* The driver, too, takes back this process's idle reserves before it gives up. */
static bool fits_at_all(struct call_event *event, uint64_t *need)
{
    if (fits(event, need))
        return true;
    card_roll_call(session.run, event->placement.card);
    reserves_release(event->placement.card);
    return fits(event, need);
}

static struct refusal refusal_for(const struct call_event *event, uint64_t need)
{
    struct usage usage = card_usage(session.run, event->placement.card);
    struct refusal refusal = {
        .cause = event->placement.card == HOST_CARD ? REFUSED_BY_PINNED_CAP : REFUSED_BY_CAP,
        .card = event->placement.card,
        .size = event->arguments.size,
        .need = need,
        .room = usage_room(usage, event->admission.limit),
    };

    if (session.run->plan.memory.delay_type && usage.held + need <= event->admission.limit)
        refusal.cause = REFUSED_BY_DELAY;
    return refusal;
}

void admission_update_cap(void)
{
    if (!session.run->plan.memory.occupied)
        return;
    process_lock();
    harness_ask_to_occupy();
    process_unlock();
}

bool admission_request(struct call_event *event, struct refusal *refusal)
{
    struct admission *admission = &event->admission;
    int card = event->placement.card;
    uint64_t need = 0;

    if (admission->charge.type == CHARGE_NONE && calls[event->call].effect != EFFECT_GRAPH_LAUNCH)
        return true;
    admission_update_cap();

    bool is_counted = card_counted_cap(session.run, card) != NO_LIMIT;
    bool is_small = admission->charge.type == CHARGE_BLOCK && shares_a_page(admission->charge.size);
    if (is_counted && is_small && !session.run->plan.memory.delay_type) {
        admission->state = ADMISSION_PAGE_TRIAL;
        return true;
    }
    if (fits_at_all(event, &need)) {
        if (is_counted && admission->charge.pool && admission->state == ADMISSION_PROMISED)
            admission->state = ADMISSION_POOL_TRIAL;
        return true;
    }
    *refusal = refusal_for(event, need);
    if (is_small) {
        /*
         * A page may still have room for it. That room does not count if a delayed free has left
         * it.
         */
        admission->state = ADMISSION_PAGE_TRIAL;
        refusal->cause = REFUSED_BY_DELAY;
        return !card_usage(session.run, card).delayed;
    }
    /* If no cap and no delay stands in the call's way, it is for the driver to refuse it. */
    return refusal->cause == REFUSED_BY_CAP && !card_caps(session.run, card).current;
}

bool admission_is_covered(struct call_event *event)
{
    struct admission *admission = &event->admission;
    struct charge *charge = &admission->charge;

    ASSERT_LOCKED();
    if (admission->state != ADMISSION_PAGE_TRIAL && admission->state != ADMISSION_POOL_TRIAL)
        return true;
    charge->address = *(const CUdeviceptr *)event->arguments.out;
    if (charge->pool)
        reserves_follow(event);
    else /* A block that takes no new page has not made the driver trim any pool. */
        admission->is_measured = footprint_has_page(footprint, charge->card, charge->address);
    return admission->is_measured;
}

void admission_end(const struct call_event *event)
{
    enum admission_state state = event->admission.state;

    ASSERT_LOCKED();
    if (state == ADMISSION_PROMISED || state == ADMISSION_POOL_TRIAL)
        footprint_remove(footprint, &event->admission.charge, false);
}

static void take_back(const struct call_event *event)
{
    enum call_id id =
        calls[event->call].is_per_thread ? CALL_cuMemFreeAsync_ptsz : CALL_cuMemFreeAsync;
    __typeof__(cuMemFreeAsync) *free_in_order = driver_own(id);
    __typeof__(cuMemFree_v2) *free_now = driver_own(CALL_cuMemFree_v2);

    if (event->admission.charge.pool)
        free_in_order(event->admission.charge.address, event->arguments.stream);
    else
        free_now(event->admission.charge.address);
}

bool admission_confirm(struct call_event *event, struct refusal *refusal)
{
    bool is_from_pool = event->admission.state == ADMISSION_POOL_TRIAL;
    uint64_t need = is_from_pool ? reserves_excess(event) : 0;

    if (is_from_pool ? !need : fits_at_all(event, &need))
        return true;
    take_back(event);
    process_lock();
    admission_end(event);
    this_process.ledger.time = now();
    shares_publish_changes();
    process_unlock();
    *refusal = refusal_for(event, need);
    return false;
}

bool admission_explain_failure(const struct call_event *event, struct refusal *refusal)
{
    int card = event->placement.card;

    if (!session.run->plan.memory.occupied || card == HOST_CARD)
        return false;
    *refusal = (struct refusal){
        .cause = REFUSED_BY_CAP,
        .card = card,
        .size = event->arguments.size,
        .need = event->admission.charge.size,
        .room = really_free(event, card_usage(session.run, card).held),
    };
    return true;
}
