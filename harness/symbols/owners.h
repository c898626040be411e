/* Recognises NVIDIA's libraries and the known pooling allocators on a stack. */
#ifndef CUFAULT_HARNESS_SYMBOLS_OWNERS_H
#define CUFAULT_HARNESS_SYMBOLS_OWNERS_H

#include "harness/symbols/frame.h"

/* A pooling allocator that keeps what the program frees. */
struct cache {
    const char *name;
    const char *advice; /* how to look inside */
    bool has_switch;    /* that --no-cache uses */

    /* Globs that tell whether the switch took effect. Each may be NULL. */
    const char *pool_function;   /* is on the stack only if the pool is on */
    const char *direct_function; /* has to be there, if the switch alone cannot be trusted */
};

extern const struct cache cub_cache;

/* Both take frames that start at the caller of the CUDA runtime or driver. NULL for none. */
const char *find_library(const frame_list *frames);
const struct cache *find_cache(const frame_list *frames);

/* For an allocator that is written in Python. */
const struct cache *find_python_cache(const frame_list *python);

/* Under --no-cache: true if the allocation with these frames did not go through the pool. */
bool cache_was_bypassed(const struct cache *cache, const frame_list *frames);

#endif
