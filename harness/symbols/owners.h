/* Recognises NVIDIA's libraries and the known pooling allocators on a stack. */
#ifndef CUFAULT_HARNESS_SYMBOLS_OWNERS_H
#define CUFAULT_HARNESS_SYMBOLS_OWNERS_H

#include "harness/symbols/frame.h"

/* A cache is a pooling allocator that keeps what the program frees. */
struct cache {
    const char *name;
    const char *advice; /* It tells the user how to look inside. */
    bool has_switch;    /* The option --no-cache can turn it off. */

    /* These globs tell whether the switch took effect. Each may be NULL. */
    const char *pool_function;   /* It is on the stack only if the pool is on. */
    const char *direct_function; /* It must be on the stack if the pool is off. */
    const char *tensor_caller; /* A module that only takes memory for tensors, which have a hook. */
    const char *tensor_function; /* The same for a function anywhere on the stack. */
};

extern const struct cache cub_cache;

/* Both take frames that start at the caller of the CUDA runtime or driver, and may return NULL. */
const char *find_library(const frame_list *frames);
const struct cache *find_cache(const frame_list *frames, const frame_list *python);

/* Returns the pool that reports its tensors under this name. One that is not known is made up. */
const struct cache *cache_named(const char *name);

/* True if the pool made the allocation with these frames for a tensor that a hook should see. */
bool cache_serves_tensors(const struct cache *cache, const frame_list *frames);

/* True if, under --no-cache, the allocation with these frames did not go through the pool. */
bool cache_was_bypassed(const struct cache *cache, const frame_list *frames);

#endif
