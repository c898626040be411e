#include "inject/budget/reserves.h"

#include <pthread.h>

#include "common/rare.h"
#include "common/sizes.h"
#include "common/state/device_budget.h"
#include "inject/budget/shares.h"
#include "inject/state/session.h"

/*
 * This is held from asking the driver to charging the answer, so that an old answer cannot replace
 * a newer one, and no pool is destroyed in between. It is taken before the process's lock.
 */
static pthread_mutex_t *const mutex = &this_process.reserves_mutex;
static struct ledger *const ledger = &this_process.ledger;
static struct footprint *const footprint = &this_process.ledger.footprint;

/* A pool, or else a card's graph memory. */
struct reserve {
    struct pool *pool;
    int card;
};

RARE static bool try_size(struct reserve reserve, uint64_t size, uint64_t limit)
{
    if (reserve.pool)
        footprint_set_reserve(footprint, reserve.pool, size);
    else
        footprint_set_graphs(footprint, reserve.card, size);
    return shares_publish(reserve.card, limit);
}

/*
 * Charges a reserve that the driver has reported. If it does not fit, only the part that does
 * counts.
 */
RARE static void charge_reserve(struct reserve reserve, uint64_t size, bool context_ended)
{
    process_lock();

    uint64_t before =
        reserve.pool ? reserve.pool->charged : footprint->holdings[reserve.card].graphs;
    uint64_t limit = card_counted_cap(session.run, reserve.card);

    if (reserve.pool && reserve.pool->measured != size) {
        reserve.pool->measured = size;
        reserve.pool->changed_at = ledger->serial;
    }
    if (!try_size(reserve, size, limit)) {
        struct usage usage = card_usage(session.run, reserve.card);
        uint64_t room = usage_room(usage, limit);

        if (!try_size(reserve, min_u64(size, before + room), limit))
            try_size(reserve, before, NO_LIMIT);
    }

    struct site_totals *totals = reserve.pool ? reserve.pool->totals : NULL;
    if (totals)
        footprint_note_idle_peak(reserve.pool);
    /* The runtime ends its context at exit. What a pool kept until then was the program's cache. */
    if (totals && context_ended)
        totals->reclaimed_idle_bytes += sub_sat(before, reserve.pool->charged);
    process_unlock();
}

/* The pool after `pool`, or the first, that the driver has accepted and still has. */
OUT_OF_LINE static struct pool *next_pool(const struct pool *pool)
{
    process_lock();

    struct pool *next = pool ? pool->next : footprint->pools;

    while (next && next->state != POOL_IN_USE)
        next = next->next;
    process_unlock();
    return next;
}

/*
 * Asks the driver for every reserve. Those on the card `trimmed`, if it is one, are trimmed first.
 */
OUT_OF_LINE static void measure(int trimmed, bool context_ended)
{
    /* In any other mode, a question about a pool invalidates every capture that is under way. */
    CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_RELAXED;

    pthread_mutex_lock(mutex);
    driver_swap_capture_mode(&mode);
    for (struct pool *pool = next_pool(NULL); pool; pool = next_pool(pool)) {
        if (pool->card == trimmed)
            driver_trim_pool(pool->handle);
        charge_reserve((struct reserve){pool, pool->card}, driver_pool_reserve(pool->handle),
                       context_ended);
    }
    for (uint64_t cards = this_process.graph_cards; cards; cards &= cards - 1) {
        int card = __builtin_ctzll(cards);
        if (card == trimmed)
            driver_trim_graphs(this_process.graph_devices[card]);
        charge_reserve((struct reserve){NULL, card},
                       driver_graph_reserve(this_process.graph_devices[card]), context_ended);
    }
    driver_swap_capture_mode(&mode);
    pthread_mutex_unlock(mutex);
}

void reserves_measure(void)
{
    if (this_process.has_reserves)
        measure(NO_CARD, false);
}

void reserves_release(int card)
{
    if (this_process.has_reserves)
        measure(card, false);
}

static void watch_graphs(const struct placement *placement)
{
    this_process.graph_devices[placement->card] = placement->device;
    this_process.graph_cards |= UINT64_C(1) << placement->card;
    this_process.has_reserves = true;
}

/* An upload takes the memory that the launch would, and runs nothing. */
bool reserves_fit_graph(const struct call_event *event, uint64_t *need)
{
    enum call_id id =
        calls[event->call].is_per_thread ? CALL_cuGraphUpload_ptsz : CALL_cuGraphUpload;
    __typeof__(cuGraphUpload) *upload = driver_own(id);
    CUgraphExec graph = (CUgraphExec)event->arguments.object; // NOLINT(performance-no-int-to-ptr)
    struct reserve reserve = {NULL, event->placement.card};
    bool fits = true;

    pthread_mutex_lock(mutex);
    watch_graphs(&event->placement);
    if (upload && upload(graph, event->arguments.stream) == CUDA_SUCCESS) {
        uint64_t size = driver_graph_reserve(this_process.graph_devices[reserve.card]);

        process_lock();

        uint64_t before = footprint->holdings[reserve.card].graphs;

        *need = sub_sat(size, before);
        fits = try_size(reserve, size, event->admission.limit);
        if (!fits)
            try_size(reserve, before, NO_LIMIT);
        process_unlock();
    }
    if (!fits)
        driver_trim_graphs(this_process.graph_devices[reserve.card]);
    pthread_mutex_unlock(mutex);
    return fits;
}

static bool destroys_pool(const struct call_event *event)
{
    return calls[event->call].effect == EFFECT_RELEASE && calls[event->call].kind == KIND_POOL;
}

void reserves_before(struct call_event *event)
{
    if (!destroys_pool(event))
        return;
    pthread_mutex_lock(mutex);
    process_lock();

    struct pool *pool = footprint_find_pool(footprint, event->arguments.object);
    if (pool)
        pool->state = POOL_CLOSING;
    event->admission.charge.pool = pool;
    process_unlock();
    pthread_mutex_unlock(mutex);
}

/* A new block has not made its pool grow if it lies inside an old one that had the same reserve. */
static bool lies_in_reserve(const struct call_event *event)
{
    const struct pool *pool = event->admission.charge.pool;
    uint64_t address = *(const CUdeviceptr *)event->arguments.out;
    const struct object *old = ledger_find(ledger, KIND_ASYNC, address, 0);

    return old && old->charge_type == CHARGE_POOLED && old->pool == pool &&
           pool->state == POOL_IN_USE && old->serial > pool->changed_at &&
           pool->charged == pool->measured &&
           event->arguments.size <= old->size - (address - old->id);
}

void reserves_follow(struct call_event *event)
{
    struct pool *pool = event->admission.charge.pool;
    bool accepted = event->status == CUDA_SUCCESS;

    if (!pool || event->admission.is_measured)
        return;
    if (destroys_pool(event))
        pool->state = accepted ? POOL_DESTROYED : POOL_IN_USE;
    else if (accepted && pool->state == POOL_UNTRIED)
        pool->state = POOL_IN_USE;
    else if (accepted)
        event->admission.is_measured = lies_in_reserve(event);
    if (pool->state == POOL_DESTROYED || pool->state == POOL_UNTRIED)
        footprint_set_reserve(footprint, pool, 0);
    if (!this_process.has_reserves)
        this_process.has_reserves = true;
}

/*
 * How far the pool's reserve is above what could be charged. With several streams that is not
 * `binding`: on a full card the pool would have waited for a free instead of growing.
 */
static uint64_t excess_of(const struct call_event *event, bool binding)
{
    const struct pool *pool = event->admission.charge.pool;

    process_lock();

    bool counts =
        pool->measured > event->admission.reserve_before && !(binding && pool->has_several_streams);
    uint64_t excess = counts ? sub_sat(pool->measured, pool->charged) : 0;
    process_unlock();
    return excess;
}

uint64_t reserves_excess(struct call_event *event)
{
    event->admission.is_measured = true;
    reserves_measure();
    if (!excess_of(event, false))
        return 0;
    reserves_release(event->admission.charge.card);
    reserves_measure();
    return excess_of(event, true);
}

void reserves_after(const struct call_event *event)
{
    const struct call *row = &calls[event->call];

    if (event->admission.is_measured)
        return;
    if (row->effect == EFFECT_GRAPH_LAUNCH && event_takes_memory(event)) {
        pthread_mutex_lock(mutex);
        watch_graphs(&event->placement);
        pthread_mutex_unlock(mutex);
    }
    if (!this_process.has_reserves)
        return;
    if (row->effect == EFFECT_CONTEXT_END ||
        (row->effect == EFFECT_PRIMARY_END && !event->placement.primary_is_active))
        measure(NO_CARD, true);
    else if (event_takes_memory(event) || row->effect == EFFECT_SYNC ||
             row->effect == EFFECT_TRIM ||
             (row->effect == EFFECT_RELEASE && row->kind == KIND_DEVICE))
        reserves_measure();
}
