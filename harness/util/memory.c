#include "harness/util/memory.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "harness/util/exit_status.h"

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#else
#define ASAN_POISON_MEMORY_REGION(address, size) ((void)0)
#endif

/* Blocks come from malloc one by one, so that sanitizers see their bounds. */
struct block {
    struct block *previous;
    void (*clear)(void *holder); /* It may be NULL. */
    max_align_t data[];
};

static struct block *_Atomic newest;

void *must_exist(void *pointer)
{
    if (!pointer) {
        fputs("cufault: out of memory\n", stderr);
        exit(EXIT_INTERNAL);
    }
    return pointer;
}

void *allocate_holder(size_t size, void (*clear)(void *holder))
{
    struct block *block = must_exist(calloc(1, sizeof *block + size));

    block->clear = clear;
    block->previous = atomic_exchange(&newest, block);
    return block->data;
}

void *allocate(size_t size)
{
    return allocate_holder(size, NULL);
}

void release_memory(void)
{
    for (struct block *block; (block = newest);) {
        newest = block->previous;
        if (block->clear)
            block->clear(block->data);
        free(block);
    }
}

void *make_room(void *items, size_t count, size_t *capacity, size_t item_size)
{
    if (items && count < *capacity)
        return items;
    *capacity = count ? 2 * count : 4;

    void *larger = allocate(*capacity * item_size);
    if (!items)
        return larger;
    memcpy(larger, items, count * item_size);
    /* The old array is never freed, so AddressSanitizer must be told that it is out of use. */
    ASAN_POISON_MEMORY_REGION(items, count * item_size);
    return larger;
}

void sort_items(void *items, size_t count, size_t item_size,
                int (*compare)(const void *, const void *))
{
    if (count > 1)
        qsort(items, count, item_size, compare);
}
