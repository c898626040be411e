/*
 * Many small places of one size, cut from a few blocks of heap.h. Taken singly, they would outlast
 * the driver's blocks between them, and slow its own malloc() down.
 */
#ifndef CUFAULT_INJECT_BASE_SLABS_H
#define CUFAULT_INJECT_BASE_SLABS_H

#include <stddef.h>

/* Starts zeroed. */
struct slabs {
    struct slab *newest;
    size_t fresh; /* places in it that were never used */
    void *spare;  /* places that were given back, each starting with the address of the next */
};

/* `size` is the same each time, and a multiple of a pointer's. NULL for lack of memory. */
void *slabs_take(struct slabs *slabs, size_t size);

/* Keeps the place for the next taker, and writes over its start. */
void slabs_give(struct slabs *slabs, void *place);

/* Ends every place, given back or not. */
void slabs_clear(struct slabs *slabs);

#endif
