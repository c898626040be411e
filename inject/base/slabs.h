/*
 * Many small places of one size, cut from a few large blocks. If they were allocated singly, they
 * would outlast the driver's blocks between them, and slow its own malloc() down.
 */
#ifndef CUFAULT_INJECT_BASE_SLABS_H
#define CUFAULT_INJECT_BASE_SLABS_H

#include <stddef.h>

/* Starts zeroed. */
struct slabs {
    struct slab *newest;
    size_t fresh; /* So many places in the newest slab were never used. */
    void *spare;  /* A list of the places that were given back, linked through their first words. */
};

/* `size` is always the same, and a multiple of a pointer's. Returns NULL for lack of memory. */
void *slabs_take(struct slabs *slabs, size_t size);

/* Keeps the place for the next taker, and writes over its start. */
void slabs_give(struct slabs *slabs, void *place);

/* Frees every place, whether or not it was given back. */
void slabs_clear(struct slabs *slabs);

#endif
