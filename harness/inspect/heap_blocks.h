/*
 * Finds the blocks that the C library's malloc() has handed out in another process. Memory that
 * was freed still holds old pointers, so it must not be searched.
 */
#ifndef CUFAULT_HARNESS_INSPECT_HEAP_BLOCKS_H
#define CUFAULT_HARNESS_INSPECT_HEAP_BLOCKS_H

#include "harness/inspect/address_space.h"

struct heap_blocks {
    /* The blocks are in ascending order. heap_blocks_free() gives the array back. */
    struct address_range *items;
    size_t count, capacity;
};

struct heap_blocks heap_blocks_read(const struct address_space *space);
void heap_blocks_free(struct heap_blocks *blocks);

/*
 * A large block has a mapping of its own, and is not listed. This returns such a block if one
 * starts at `address`, and otherwise an empty range.
 */
struct address_range heap_mapped_block(const struct address_space *space, uint64_t address);

#endif
