#include "inject/ledger/footprint.h"

#include "common/sizes.h"
#include "inject/base/raw_malloc.h"

#define ALIGNMENT 512

/* A page in which small blocks lie. */
struct page {
    uint64_t number;
    uint32_t blocks;
    int card;
};

static int compare_pages(const void *left, const void *right)
{
    uint64_t a = ((const struct page *)left)->number;
    uint64_t b = ((const struct page *)right)->number;

    return (a > b) - (a < b);
}

bool shares_a_page(uint64_t size)
{
    return size <= DEVICE_PAGE / 2;
}

/* The bytes that a charge takes by itself, without the rest of a page that it shares. */
static uint64_t own_bytes(const struct charge *charge)
{
    bool paged = charge->type == CHARGE_BLOCK || charge->type == CHARGE_ARRAY ||
                 charge->type == CHARGE_MANAGED;

    if (paged && !shares_a_page(charge->size))
        return rounded_up(charge->size, DEVICE_PAGE);
    return paged || charge->type == CHARGE_POOLED ? rounded_up(charge->size, ALIGNMENT)
                                                  : charge->size;
}

static struct page *find_page(struct footprint *footprint, uint64_t number)
{
    if (!footprint->last_page || footprint->last_page->number != number)
        footprint->last_page =
            tree_find(&footprint->pages, &(struct page){.number = number}, compare_pages);
    return footprint->last_page;
}

bool footprint_has_page(struct footprint *footprint, int card, uint64_t address)
{
    const struct page *page = find_page(footprint, address / DEVICE_PAGE);
    return page && page->card == card;
}

/* The bytes that a small block adds to the pages taken, or gives back. */
static uint64_t move_in_page(struct footprint *footprint, const struct charge *charge, int sign)
{
    struct page *page = find_page(footprint, charge->address / DEVICE_PAGE);

    if (page) {
        page->blocks += (uint32_t)sign;
        if (page->blocks)
            return 0;
        tree_remove(&footprint->pages, page, compare_pages);
        raw_free(page);
        footprint->last_page = NULL;
    } else if (sign > 0 && (page = raw_malloc(sizeof *page))) {
        *page = (struct page){charge->address / DEVICE_PAGE, 1, charge->card};
        if (!tree_add(&footprint->pages, page, compare_pages))
            raw_free(page);
    }
    return DEVICE_PAGE;
}

static void set_pool(struct footprint *footprint, struct pool *pool, uint64_t used,
                     uint64_t charged)
{
    struct holding *holding = &footprint->holdings[pool->card];
    uint64_t idle_change = (charged - used) - (pool->charged - pool->used);

    holding->held += charged - pool->charged;
    holding->idle += idle_change;
    if (pool->totals)
        pool->totals->idle_bytes += idle_change;
    pool->used = used;
    pool->charged = charged;
    footprint->changed |= UINT64_C(1) << pool->card;
}

static void move(struct footprint *footprint, const struct charge *charge, int sign)
{
    struct holding *holding = &footprint->holdings[charge->card];
    struct pool *pool = charge->pool;
    uint64_t bytes = own_bytes(charge);

    if (charge->type == CHARGE_POOLED) {
        uint64_t used = pool->used + (uint64_t)sign * bytes;
        uint64_t growth = rounded_up(sub_sat(used, pool->charged), POOL_STEP);

        /* Nobody can ask about a pool that was destroyed, and it keeps no reserve. */
        set_pool(footprint, pool, used,
                 pool->state == POOL_DESTROYED ? min_u64(pool->charged, rounded_up(used, POOL_STEP))
                                               : pool->charged + growth);
        return;
    }
    /* Until the driver has placed it, a small block may need a page of its own. */
    if (charge->type == CHARGE_BLOCK && shares_a_page(charge->size))
        bytes = charge->address ? move_in_page(footprint, charge, sign) : DEVICE_PAGE;
    if (!bytes)
        return;
    holding->held += (uint64_t)sign * bytes;
    if (charge->type == CHARGE_CONTEXT)
        holding->contexts += (uint64_t)sign * bytes;
    if (charge->type == CHARGE_MANAGED)
        holding->managed += (uint64_t)sign * bytes;
    footprint->changed |= UINT64_C(1) << charge->card;
}

void footprint_add(struct footprint *footprint, const struct charge *charge)
{
    if (charge->type != CHARGE_NONE)
        move(footprint, charge, 1);
}

bool footprint_add_to_reserve(struct footprint *footprint, const struct charge *charge)
{
    uint64_t changed = footprint->changed;
    uint64_t idle = charge->pool->charged - charge->pool->used;

    if (charge->size > idle || own_bytes(charge) > idle)
        return false;
    move(footprint, charge, 1);
    footprint->changed = changed;
    return true;
}

void footprint_remove(struct footprint *footprint, const struct charge *charge, bool freed)
{
    if (charge->type == CHARGE_NONE)
        return;
    move(footprint, charge, -1);
    if (freed && footprint->delays_frees) {
        footprint->holdings[charge->card].freed[charge->type == CHARGE_POOLED] += own_bytes(charge);
        footprint->changed |= UINT64_C(1) << charge->card;
    }
}

struct pool *footprint_find_pool(const struct footprint *footprint, uint64_t handle)
{
    struct pool *pool = footprint->pools;

    while (pool && (pool->handle != handle || pool->state > POOL_IN_USE))
        pool = pool->next;
    return pool;
}

struct pool *footprint_open_pool(struct footprint *footprint, uint64_t handle, int card)
{
    struct pool *pool = footprint_find_pool(footprint, handle);

    if (pool)
        return pool;
    for (pool = footprint->pools; pool && (pool->state != POOL_DESTROYED || pool->charged);)
        pool = pool->next;
    if (!pool && (pool = raw_calloc(sizeof *pool))) {
        pool->next = footprint->pools;
        footprint->pools = pool;
    }
    if (pool)
        *pool = (struct pool){.handle = handle, .card = card, .next = pool->next};
    return pool;
}

void footprint_set_reserve(struct footprint *footprint, struct pool *pool, uint64_t reserved)
{
    uint64_t needed = min_u64(pool->charged, rounded_up(pool->used, POOL_STEP));

    set_pool(footprint, pool, pool->used, reserved >= pool->used ? reserved : needed);
}

void footprint_note_stream(struct pool *pool, uint64_t stream)
{
    pool->has_several_streams |= pool->stream && pool->stream != stream;
    pool->stream = stream;
}

void footprint_show_idle(struct pool *pool, struct site_totals *totals)
{
    if (pool->totals)
        pool->totals->idle_bytes -= pool->charged - pool->used;
    pool->totals = totals;
    totals->reclaimed_idle_bytes = 0;
    totals->idle_bytes += pool->charged - pool->used;
}

void footprint_note_idle_peak(const struct pool *pool)
{
    struct site_totals *totals = pool->totals;

    if (totals)
        totals->peak_idle_bytes = max_u64(totals->peak_idle_bytes, totals->idle_bytes);
}

void footprint_set_graphs(struct footprint *footprint, int card, uint64_t reserved)
{
    struct holding *holding = &footprint->holdings[card];

    holding->held += reserved - holding->graphs;
    holding->graphs = reserved;
    footprint->changed |= UINT64_C(1) << card;
}
