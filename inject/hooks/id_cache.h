/* A set of addresses that takes no lock. It forgets one when another needs its place. */
#ifndef CUFAULT_INJECT_HOOKS_ID_CACHE_H
#define CUFAULT_INJECT_HOOKS_ID_CACHE_H

#include <stdatomic.h>
#include <stdbool.h>

#include "common/hash.h"

enum {
    ID_CACHE_BITS = 12
};

/* Starts zeroed. */
struct id_cache {
    _Atomic uint64_t places[1 << ID_CACHE_BITS];
};

static inline void id_cache_add(struct id_cache *cache, uint64_t id)
{
    atomic_store_explicit(&cache->places[hash_place(id, ID_CACHE_BITS)], id, memory_order_relaxed);
}

/* Whether it was there. It no longer is. */
static inline bool id_cache_take(struct id_cache *cache, uint64_t id)
{
    _Atomic uint64_t *place = &cache->places[hash_place(id, ID_CACHE_BITS)];

    if (!id || *place != id)
        return false;
    atomic_store_explicit(place, 0, memory_order_relaxed);
    return true;
}

#endif
