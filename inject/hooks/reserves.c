#include "inject/hooks/reserves.h"

#include <pthread.h>

#include "common/sizes.h"
#include "common/state/cards.h"
#include "inject/record/session.h"
#include "inject/record/shares.h"

/*
 * Held from asking the driver to charging the answer, so that an old answer cannot replace a newer
 * one and no pool is destroyed in between. Taken before the recorder's lock, never after it.
 */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static _Atomic bool in_use;
static uint64_t graph_cards;
static int graph_devices[MAX_CARDS];

/* A pool, or else a card's graph memory. */
struct reserve {
    struct pool *pool;
    int card;
};

/* The child of a fork cannot use its parent's CUDA. */
static void forget(void)
{
    in_use = false;
    graph_cards = 0;
    lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
}

__attribute__((constructor)) static void watch_forks(void)
{
    pthread_atfork(NULL, NULL, forget);
}

static bool try_size(struct footprint *footprint, struct reserve reserve, uint64_t size,
                     uint64_t limit)
{
    if (reserve.pool)
        footprint_set_reserve(footprint, reserve.pool, size);
    else
        footprint_set_graphs(footprint, reserve.card, size);
    return shares_publish(footprint, reserve.card, limit);
}

/* Of a reserve that does not fit, only what does is charged. */
static void charge_reserve(struct reserve reserve, uint64_t size, bool context_ended)
{
    struct ledger *ledger = &recorder_lock()->ledger;
    struct footprint *footprint = &ledger->footprint;
    uint64_t before =
        reserve.pool ? reserve.pool->charged : footprint->holdings[reserve.card].graphs;
    uint64_t limit = card_counted_cap(session.run, reserve.card);

    if (reserve.pool && reserve.pool->measured != size) {
        reserve.pool->measured = size;
        reserve.pool->changed_at = ledger->serial;
    }
    if (!try_size(footprint, reserve, size, limit)) {
        struct usage usage = card_usage(session.run, reserve.card);
        uint64_t room = usage_room(usage, limit);

        if (!try_size(footprint, reserve, least(size, before + room), limit))
            try_size(footprint, reserve, before, NO_LIMIT);
    }

    struct account *account = reserve.pool ? reserve.pool->account : NULL;
    if (account)
        footprint_note_idle_peak(reserve.pool);
    /* The runtime ends its context at exit. What a pool kept until then was the program's cache. */
    if (account && context_ended)
        account->reclaimed_idle_bytes += beyond(before, reserve.pool->charged);
    recorder_unlock();
}

/* The pool after `pool`, or the first, that the driver has accepted and still has. */
static struct pool *next_pool(const struct pool *pool)
{
    const struct footprint *footprint = &recorder_lock()->ledger.footprint;
    struct pool *next = pool ? pool->next : footprint->pools;

    while (next && next->state != POOL_IN_USE)
        next = next->next;
    recorder_unlock();
    return next;
}

/* Trims those of one card first, unless that is NO_CARD. */
__attribute__((noinline)) static void measure(int trimmed, bool context_ended)
{
    /* In any other mode, a question about a pool invalidates every capture that is under way. */
    CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_RELAXED;

    pthread_mutex_lock(&lock);
    driver_swap_capture_mode(&mode);
    for (struct pool *pool = next_pool(NULL); pool; pool = next_pool(pool)) {
        if (pool->card == trimmed)
            driver_trim_pool(pool->handle);
        charge_reserve((struct reserve){pool, pool->card}, driver_pool_reserve(pool->handle),
                       context_ended);
    }
    for (uint64_t cards = graph_cards; cards; cards &= cards - 1) {
        int card = __builtin_ctzll(cards);
        if (card == trimmed)
            driver_trim_graphs(graph_devices[card]);
        charge_reserve((struct reserve){NULL, card}, driver_graph_reserve(graph_devices[card]),
                       context_ended);
    }
    driver_swap_capture_mode(&mode);
    pthread_mutex_unlock(&lock);
}

void reserves_measure(void)
{
    if (in_use)
        measure(NO_CARD, false);
}

void reserves_release(int card)
{
    if (in_use)
        measure(card, false);
}

static void watch_graphs(const struct placement *placement)
{
    graph_devices[placement->card] = placement->device;
    graph_cards |= UINT64_C(1) << placement->card;
    in_use = true;
}

/* An upload takes the memory that the launch would, and runs nothing. */
bool reserves_fit_graph(const struct invocation *call, uint64_t *need)
{
    enum call_id id = calls[call->id].is_per_thread ? CALL_cuGraphUpload_ptsz : CALL_cuGraphUpload;
    __typeof__(cuGraphUpload) *upload = driver_own(id);
    CUgraphExec graph = (CUgraphExec)call->arguments.object; // NOLINT(performance-no-int-to-ptr)
    struct reserve reserve = {NULL, call->placement.card};
    bool fits = true;

    pthread_mutex_lock(&lock);
    watch_graphs(&call->placement);
    if (upload && upload(graph, call->arguments.stream) == CUDA_SUCCESS) {
        uint64_t size = driver_graph_reserve(graph_devices[reserve.card]);
        struct footprint *footprint = &recorder_lock()->ledger.footprint;
        uint64_t before = footprint->holdings[reserve.card].graphs;

        *need = beyond(size, before);
        fits = try_size(footprint, reserve, size, call->limit);
        if (!fits)
            try_size(footprint, reserve, before, NO_LIMIT);
        recorder_unlock();
    }
    if (!fits)
        driver_trim_graphs(graph_devices[reserve.card]);
    pthread_mutex_unlock(&lock);
    return fits;
}

static bool destroys_pool(const struct invocation *call)
{
    return calls[call->id].effect == EFFECT_RELEASE && calls[call->id].kind == KIND_POOL;
}

void reserves_before(struct invocation *call)
{
    if (!destroys_pool(call))
        return;
    pthread_mutex_lock(&lock);

    struct pool *pool =
        footprint_find_pool(&recorder_lock()->ledger.footprint, call->arguments.object);
    if (pool)
        pool->state = POOL_CLOSING;
    call->charge.pool = pool;
    recorder_unlock();
    pthread_mutex_unlock(&lock);
}

bool reserves_cover(const struct object *old, uint64_t address, uint64_t size)
{
    const struct pool *pool = old->charge_type == CHARGE_POOLED ? old->pool : NULL;

    return pool && pool->state == POOL_IN_USE && old->serial > pool->changed_at &&
           pool->charged == pool->measured && size <= old->size - (address - old->id);
}

static bool lies_in_reserve(const struct ledger *ledger, const struct invocation *call)
{
    uint64_t address = *(const CUdeviceptr *)call->arguments.out;
    const struct object *old = ledger_find(ledger, KIND_ASYNC, address, 0);

    return old && reserves_cover(old, address, call->arguments.size) &&
           old->pool == call->charge.pool;
}

void reserves_follow(struct ledger *ledger, struct invocation *call)
{
    struct pool *pool = call->charge.pool;
    bool accepted = call->status == CUDA_SUCCESS;

    if (!pool || call->is_measured)
        return;
    if (destroys_pool(call))
        pool->state = accepted ? POOL_DESTROYED : POOL_IN_USE;
    else if (accepted && pool->state == POOL_UNTRIED)
        pool->state = POOL_IN_USE;
    else if (accepted)
        call->is_measured = lies_in_reserve(ledger, call);
    if (pool->state == POOL_DESTROYED || pool->state == POOL_UNTRIED)
        footprint_set_reserve(&ledger->footprint, pool, 0);
    if (!in_use)
        in_use = true;
}

/* With several streams, a pool on a full card would have waited for a free instead of growing. */
static uint64_t excess_of(const struct invocation *call, bool binding)
{
    const struct pool *pool = call->charge.pool;

    recorder_lock();

    bool counts = pool->measured > call->reserve && !(binding && pool->has_several_streams);
    uint64_t excess = counts ? beyond(pool->measured, pool->charged) : 0;
    recorder_unlock();
    return excess;
}

uint64_t reserves_excess(struct invocation *call)
{
    call->is_measured = true;
    reserves_measure();
    if (!excess_of(call, false))
        return 0;
    reserves_release(call->charge.card);
    reserves_measure();
    return excess_of(call, true);
}

void reserves_after(const struct invocation *call)
{
    const struct call *row = &calls[call->id];

    if (call->is_measured)
        return;
    if (row->effect == EFFECT_GRAPH_LAUNCH && call->takes_memory) {
        pthread_mutex_lock(&lock);
        watch_graphs(&call->placement);
        pthread_mutex_unlock(&lock);
    }
    if (!in_use)
        return;
    if (row->effect == EFFECT_CONTEXT_END ||
        (row->effect == EFFECT_PRIMARY_END && !call->placement.primary_is_active))
        measure(NO_CARD, true);
    else if (call->takes_memory || row->effect == EFFECT_SYNC || row->effect == EFFECT_TRIM ||
             (row->effect == EFFECT_RELEASE && row->kind == KIND_DEVICE))
        reserves_measure();
}
