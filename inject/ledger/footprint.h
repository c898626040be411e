/* What one process takes from each card, charged as the driver charges it. */
#ifndef CUFAULT_INJECT_LEDGER_FOOTPRINT_H
#define CUFAULT_INJECT_LEDGER_FOOTPRINT_H

#include "common/state/journal.h"
#include "inject/base/tree.h"

enum charge_type {
    CHARGE_NONE,
    CHARGE_EXACT,   /* Just its size, as for VMM and pinned memory. */
    CHARGE_BLOCK,   /* Whole pages. Small blocks share them, as their addresses show. */
    CHARGE_ARRAY,   /* Whole pages, or just its size if it is small, since it has no address. */
    CHARGE_MANAGED, /* As for an array, but only on an occupied card. */
    CHARGE_POOLED,  /* A part of a pool's reserve. */
    CHARGE_CONTEXT,
};

enum pool_state {
    POOL_UNTRIED, /* The driver has not accepted the handle yet, so it may be anything. */
    POOL_IN_USE,
    POOL_CLOSING, /* A thread is destroying it, so the driver must not be asked about it. */
    POOL_DESTROYED,
};

/*
 * A stream-ordered pool. It is never freed or unlinked, so a pointer stays good without the lock.
 */
struct pool {
    uint64_t handle;
    int card;
    enum pool_state state;
    uint64_t used, charged; /* What its blocks use, and what it is charged, which is never less. */
    struct site_totals *totals; /* The site whose idle bytes include the difference; or NULL. */
    uint64_t measured;          /* What the driver last said that it reserves. */
    uint64_t changed_at;        /* The ledger's serial number when that last changed. */
    uint64_t stream;            /* The stream of its last allocation or free. */
    bool has_several_streams;
    struct pool *next;
};

struct charge {
    enum charge_type type;
    int card;
    uint64_t size;
    uint64_t address; /* This is 0 until the driver has chosen it. */
    struct pool *pool;
};

struct holding {
    uint64_t held;
    uint64_t idle, contexts, graphs, managed; /* These are parts of `held`. */
    /* What was freed since it was published: plain blocks, and those of pools. */
    uint64_t freed[2];
};

/* Starts zeroed. */
struct footprint {
    struct holding holdings[MAX_CARDS];
    /* A bit for each card with unpublished changes, and for each ever published. */
    uint64_t changed, used;
    bool delays_frees; /* The caller sets this to have frees counted in `freed`. */
    struct pool *pools;
    struct tree pages;
    struct page *last_page; /* The page that was looked up last, or NULL. */
};

bool shares_a_page(uint64_t size);

/* Whether a small block lies in the same page as this address. */
bool footprint_has_page(struct footprint *footprint, int card, uint64_t address);

void footprint_add(struct footprint *footprint, const struct charge *charge);

/*
 * Adds the charge only if its pool's idle reserve has room. No more is held then, so nothing needs
 * publishing.
 */
bool footprint_add_to_reserve(struct footprint *footprint, const struct charge *charge);

/* `freed` says that the program has freed it, so that a delay applies. */
void footprint_remove(struct footprint *footprint, const struct charge *charge, bool freed);

/* NULL for a pool that is unknown or closed. */
struct pool *footprint_find_pool(const struct footprint *footprint, uint64_t handle);

/* Finds the pool, or adds it. Returns NULL if there is no memory for that. */
struct pool *footprint_open_pool(struct footprint *footprint, uint64_t handle, int card);

/* Charges what the driver says that the pool reserves, but no less than its blocks need. */
void footprint_set_reserve(struct footprint *footprint, struct pool *pool, uint64_t reserved);

void footprint_note_stream(struct pool *pool, uint64_t stream);

/* Shows the pool's idle reserve in this site's totals from now on. */
void footprint_show_idle(struct pool *pool, struct site_totals *totals);

void footprint_note_idle_peak(const struct pool *pool);

void footprint_set_graphs(struct footprint *footprint, int card, uint64_t reserved);

#endif
