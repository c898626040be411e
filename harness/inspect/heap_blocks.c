/*
 * In glibc each block follows a word with its size, whose lowest bit says that the block before it
 * is in use. The first thread's blocks lie in the brk() heap, and those of other threads in arenas,
 * which are aligned mappings that start with a header.
 */
#include "harness/inspect/heap_blocks.h"

#include <stdlib.h>
#include <unistd.h>

enum {
    ALIGNMENT = 16,
    SMALLEST_BLOCK = 32,
    PREVIOUS_IN_USE = 1,
    IS_MAPPED = 2,
    FLAGS = 7,
    ARENA_ALIGNMENT = 64 << 20,
    LARGEST_HEADER = 4096,
    LARGEST_CACHED = 1040,
    WINDOW_WORDS = 8 << 10,
};

/* The walk only goes forwards, so it reads a window at a time. */
struct walk {
    const struct address_space *space;
    struct address_range window;
    uint64_t words[WINDOW_WORDS];
};

static uint64_t word_at(struct walk *walk, uint64_t address)
{
    if (address < walk->window.start || address >= walk->window.end)
        walk->window = (struct address_range){
            address,
            address + address_space_read(walk->space, address, walk->words, sizeof walk->words)};
    return address < walk->window.end ? walk->words[(address - walk->window.start) / 8] : 0;
}

/*
 * A small block that is freed goes to a thread's cache, and still looks used. It then starts with a
 * link that is scrambled with its own address, and a random key.
 */
static bool is_cached(struct walk *walk, uint64_t start)
{
    const address_ranges *mappings = &walk->space->anonymous;
    uint64_t next = word_at(walk, start) ^ start >> 12;

    return word_at(walk, start + 8) >> 48 && next % ALIGNMENT == 0 &&
           (!next || range_at(mappings->items, mappings->count, next));
}

static void add_block(struct heap_blocks *blocks, struct address_range block)
{
    if (blocks->count == blocks->capacity) {
        blocks->capacity = 2 * blocks->capacity + 1024;
        blocks->items = must_exist(reallocarray(blocks->items, blocks->capacity, sizeof block));
    }
    blocks->items[blocks->count++] = block;
}

/* Returns the size of the block at `start`, or 0 if the word before it cannot be a size. */
static uint64_t size_at(struct walk *walk, uint64_t start, uint64_t end)
{
    uint64_t size = word_at(walk, start - 8) & ~(uint64_t)FLAGS;

    return size >= SMALLEST_BLOCK && size % ALIGNMENT == 0 && size <= end - (start - ALIGNMENT)
               ? size
               : 0;
}

static void add_heap(struct walk *walk, struct address_range heap, struct heap_blocks *blocks)
{
    uint64_t start = heap.start + ALIGNMENT;

    /*
     * The size of an arena's header depends on glibc's version. Nothing in the header looks like a
     * first block, so this skips ahead until something does.
     */
    while (start < heap.start + LARGEST_HEADER &&
           !(word_at(walk, start - 8) & PREVIOUS_IN_USE && size_at(walk, start, heap.end)))
        start += ALIGNMENT;
    for (uint64_t size; (size = size_at(walk, start, heap.end)) && start + size < heap.end;
         start += size) {
        bool is_free = size <= LARGEST_CACHED && is_cached(walk, start);

        if (word_at(walk, start + size - 8) & PREVIOUS_IN_USE && !is_free)
            add_block(blocks, (struct address_range){start, start + size - 8});
    }
}

/* The third word of an arena's header is its size. A neighbour may share its mapping. */
static void add_arenas(struct walk *walk, struct address_range mapping, struct heap_blocks *blocks)
{
    uint64_t first = (mapping.start + ARENA_ALIGNMENT - 1) / ARENA_ALIGNMENT * ARENA_ALIGNMENT;

    for (uint64_t start = first;
         start < mapping.end && start <= first + ARENA_ALIGNMENT * UINT64_C(1024);
         start += ARENA_ALIGNMENT) {
        uint64_t size = word_at(walk, start + 16);

        if (word_at(walk, start) % ARENA_ALIGNMENT < LARGEST_HEADER && size >= LARGEST_HEADER &&
            size <= ARENA_ALIGNMENT && size <= mapping.end - start)
            add_heap(walk, (struct address_range){start, start + size}, blocks);
    }
}

struct heap_blocks heap_blocks_read(const struct address_space *space)
{
    struct walk *walk = must_exist(calloc(1, sizeof *walk));
    const address_ranges *heap = &space->heap;
    struct heap_blocks blocks = {0};

    walk->space = space;
    FOR_EACH (mapping, space->anonymous) {
        if (heap->count && mapping->start == heap->items[0].start)
            add_heap(walk, (struct address_range){mapping->start, heap->items[heap->count - 1].end},
                     &blocks);
        else if (!range_at(heap->items, heap->count, mapping->start))
            add_arenas(walk, *mapping, &blocks);
    }
    free(walk);
    return blocks;
}

void heap_blocks_free(struct heap_blocks *blocks)
{
    free(blocks->items);
    *blocks = (struct heap_blocks){0};
}

struct address_range heap_mapped_block(const struct address_space *space, uint64_t address)
{
    uint64_t page = (uint64_t)getpagesize();
    uint64_t header[2] = {0};

    if (address % page == ALIGNMENT)
        address_space_read(space, address - ALIGNMENT, header, sizeof header);
    if (header[0] || header[1] % page != IS_MAPPED)
        return (struct address_range){0};
    return (struct address_range){address, address - ALIGNMENT + header[1] - IS_MAPPED};
}
