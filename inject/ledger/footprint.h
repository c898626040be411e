/* What one process takes from each card, charged as the driver does. Pure: no lock, no CUDA. */
#ifndef CUFAULT_INJECT_LEDGER_FOOTPRINT_H
#define CUFAULT_INJECT_LEDGER_FOOTPRINT_H

#include "common/state/journal.h"
#include "inject/base/tree.h"

enum charge_type {
    CHARGE_NONE,
    CHARGE_EXACT,   /* VMM and pinned memory */
    CHARGE_BLOCK,   /* whole pages; small blocks share them, as their addresses show */
    CHARGE_ARRAY,   /* the same, with no address to go by */
    CHARGE_MANAGED, /* the same; only charged on an occupied card */
    CHARGE_POOLED,  /* part of a pool's reserve */
    CHARGE_CONTEXT,
};

enum pool_state {
    POOL_UNTRIED, /* the handle may be anything */
    POOL_IN_USE,
    POOL_CLOSING, /* a thread is destroying it, so the driver must not be asked about it */
    POOL_DESTROYED,
};

/* Never freed or unlinked, so a pointer to one stays good without the lock. */
struct pool {
    uint64_t handle;
    int card;
    enum pool_state state;
    uint64_t used, charged;  /* the latter is never less */
    struct account *account; /* whose idle bytes include their difference; may be NULL */
    uint64_t measured;       /* what the driver last said that it reserves */
    uint64_t changed_at;     /* the ledger's serial number when that last changed */
    uint64_t stream;         /* of its last allocation or free */
    bool has_several_streams;
    struct pool *next;
};

struct charge {
    enum charge_type type;
    int card;
    uint64_t size;
    uint64_t address; /* 0 before the driver has chosen it */
    struct pool *pool;
};

struct holding {
    uint64_t held;
    uint64_t idle, contexts, graphs, managed; /* parts of it */
    uint64_t freed[2];                        /* since it was published: plain, and from pools */
};

/* Starts zeroed. */
struct footprint {
    struct holding holdings[MAX_CARDS];
    uint64_t changed, used; /* a bit for each card: not yet published, and ever published */
    bool delays_frees;      /* set by the caller, to have them counted in `freed` */
    struct pool *pools;
    struct tree pages;
    struct page *last_page; /* that was looked up, or NULL */
};

bool shares_a_page(uint64_t size);

/* Whether a small block lies in the same page as this address. */
bool footprint_has_page(struct footprint *footprint, int card, uint64_t address);

void footprint_add(struct footprint *footprint, const struct charge *charge);

/* Only if the pool's idle reserve has room. No more is held then, so nothing needs publishing. */
bool footprint_add_to_reserve(struct footprint *footprint, const struct charge *charge);

/* `freed` by the program, so that a delay applies. */
void footprint_remove(struct footprint *footprint, const struct charge *charge, bool freed);

/* NULL for a pool that is unknown or closed. */
struct pool *footprint_find_pool(const struct footprint *footprint, uint64_t handle);

/* Adds it if need be. NULL if there is no memory for that. */
struct pool *footprint_open_pool(struct footprint *footprint, uint64_t handle, int card);

/* Charges what the driver says that the pool reserves, but no less than its blocks need. */
void footprint_set_reserve(struct footprint *footprint, struct pool *pool, uint64_t reserved);

void footprint_note_stream(struct pool *pool, uint64_t stream);

/* Keeps the pool's idle reserve in this account from now on. */
void footprint_show_idle(struct pool *pool, struct account *account);

void footprint_note_idle_peak(const struct pool *pool);

void footprint_set_graphs(struct footprint *footprint, int card, uint64_t reserved);

#endif
