#include "harness/inspect/memory_scan.h"

#include <stdlib.h>
#include <unistd.h>

#include "common/sizes.h"
#include "harness/inspect/heap_blocks.h"

enum {
    CHUNK_WORDS = 8 << 10,
    /* This much of one heap block is scanned. A larger one is an array of data. */
    SEARCHED_BYTES = 16 << 20,
    /* This much is scanned of pinned memory, and of the program's own mappings. */
    SEARCHED_PAGES = 64 << 10,

    /* With another malloc() the blocks' ends are not known, so only a little is searched. */
    GUESSED_SIZE = 512,
    GUESSED_DEPTH = 3,
};

enum owner {
    OWNER_UNKNOWN,
    OWNER_CUDA,
    OWNER_PROGRAM, /* A variable of the program points to it, and it is not searched yet. */
    OWNER_SEARCHED,
};

struct pending {
    struct address_range range;
    unsigned depth;
};

struct walk {
    const struct memory_scan *scan;
    size_t unreached;
    enum reach reach; /* It is given to the targets that are found now. */
    struct heap_blocks blocks;
    struct index owners; /* It gives an enum owner for the address of a block. */
    LIST(struct pending) pending;
    uint64_t words[CHUNK_WORDS];
};

typedef void word_visitor(struct walk *walk, uint64_t word, unsigned depth);

static void visit_range(struct walk *walk, struct pending part, word_visitor *visitor)
{
    for (uint64_t address = rounded_up(part.range.start, 8); address + 8 <= part.range.end;) {
        size_t size = least(part.range.end - address, sizeof walk->words);
        size_t count = address_space_read(walk->scan->space, address, walk->words, size) / 8;

        for (size_t i = 0; i < count; i++)
            if (walk->words[i])
                visitor(walk, walk->words[i], part.depth);
        address = count ? address + 8 * count : part.range.end;
    }
}

/* Visits each word of the roots, and then, breadth first, of the blocks that the visitor queues. */
static void visit_all(struct walk *walk, const address_ranges *roots, word_visitor *visitor)
{
    FOR_EACH (range, *roots)
        visit_range(walk, (struct pending){*range, 0}, visitor);
    for (size_t next = 0; next < walk->pending.count && walk->unreached; next++)
        visit_range(walk, walk->pending.items[next], visitor);
    walk->pending.count = 0;
}

static void note_value(struct walk *walk, uint64_t value, unsigned depth)
{
    const address_ranges *targets = &walk->scan->targets;
    const struct address_range *target = range_at(targets->items, targets->count, value);
    enum reach *reach = target ? &walk->scan->reaches[target - targets->items] : NULL;

    if (!reach || *reach != REACH_NONE)
        return;
    *reach = walk->reach;
    walk->unreached--;
    if (index_get(&walk->scan->readable, target->start))
        PUSH(walk->pending,
             (struct pending){{target->start, least(target->end, target->start + SEARCHED_PAGES)},
                              depth + 1});
}

/*
 * A word may be a pointer, or two small handles of 32 bits. Those do not count in the frame of
 * `main`, which is full of small numbers that mean something else.
 */
static void note_target(struct walk *walk, uint64_t word, unsigned depth)
{
    if (word >= SMALLEST_POINTER)
        note_value(walk, word, depth);
    if (walk->reach != REACH_FULL || walk->scan->targets.items[0].start >= SMALLEST_POINTER)
        return;
    if ((uint32_t)word < SMALLEST_POINTER)
        note_value(walk, (uint32_t)word, depth);
    if (word >> 32 < SMALLEST_POINTER)
        note_value(walk, word >> 32, depth);
}

static void enqueue(struct walk *walk, struct address_range block, enum owner owner, unsigned depth)
{
    *index_at(&walk->owners, block.start) = owner;
    block.end = least(block.end, block.start + SEARCHED_BYTES);
    PUSH(walk->pending, (struct pending){block, depth + 1});
}

/* A program may hand CUDA a pointer to its own data, which does not make that data CUDA's. */
static void claim_for_program(struct walk *walk, uint64_t word, unsigned depth)
{
    const struct address_range *block = range_at(walk->blocks.items, walk->blocks.count, word);

    (void)depth;
    if (block && !index_get(&walk->owners, block->start))
        *index_at(&walk->owners, block->start) = OWNER_PROGRAM;
}

/* Only a pointer to its start counts here, or stale words would give CUDA the program's blocks. */
static void claim_for_cuda(struct walk *walk, uint64_t word, unsigned depth)
{
    const struct address_range *block = range_at(walk->blocks.items, walk->blocks.count, word);

    if (block && block->start == word && !index_get(&walk->owners, word))
        enqueue(walk, *block, OWNER_CUDA, depth);
}

static struct address_range block_at(const struct walk *walk, uint64_t word, unsigned depth)
{
    const struct address_space *space = walk->scan->space;
    const struct address_range *block = range_at(walk->blocks.items, walk->blocks.count, word);

    if (block || !range_at(space->anonymous.items, space->anonymous.count, word))
        return block ? *block : (struct address_range){0};
    if (!walk->scan->roots->replaces_malloc)
        return heap_mapped_block(space, word);
    return (struct address_range){word, depth < GUESSED_DEPTH ? word + GUESSED_SIZE : 0};
}

static void follow(struct walk *walk, uint64_t word, unsigned depth)
{
    struct address_range block = block_at(walk, word, depth);
    size_t owner = block.end ? index_get(&walk->owners, block.start) : OWNER_SEARCHED;

    note_target(walk, word, depth);
    if (owner == OWNER_UNKNOWN || owner == OWNER_PROGRAM)
        enqueue(walk, block, OWNER_SEARCHED, depth);
}

/*
 * A pointer from mmap() is to the start of a page. Only a variable's counts: stacks also lead to
 * the pages of allocators such as Python's, where freed objects still hold their pointers.
 */
static void follow_mapping(struct walk *walk, uint64_t word, unsigned depth)
{
    const struct address_space *space = walk->scan->space;
    const struct address_range *mapping =
        word % (uint64_t)getpagesize()
            ? NULL
            : range_at(space->anonymous.items, space->anonymous.count, word);

    if (mapping && !range_at(space->heap.items, space->heap.count, word) &&
        !index_get(&walk->owners, word))
        enqueue(walk, (struct address_range){word, least(mapping->end, word + SEARCHED_PAGES)},
                OWNER_SEARCHED, depth);
}

/*
 * Marks the heap blocks that are CUDA's: those behind its handles, and all that these and its
 * variables lead to. A block that a variable of the program points to is claimed for the program
 * before the pointers are followed.
 */
static void set_cuda_aside(struct walk *walk)
{
    const struct memory_scan *scan = walk->scan;

    FOR_EACH (handle, scan->handles) {
        const struct address_range *block =
            range_at(walk->blocks.items, walk->blocks.count, *handle);

        if (block)
            enqueue(walk, *block, OWNER_CUDA, 0);
        else if (*handle)
            *index_at(&walk->owners, *handle) = OWNER_CUDA;
    }
    FOR_EACH (range, scan->space->own_data)
        visit_range(walk, (struct pending){*range, 0}, claim_for_program);
    visit_all(walk, &scan->space->cuda_data, claim_for_cuda);
}

/*
 * Lists where the scan starts, apart from the frame of `main`. The thread that exits is waiting
 * inside the injector, whose frames point to the targets too, so only the part of its stack that it
 * has declared as the program's is taken.
 */
static address_ranges full_roots(const struct memory_scan *scan)
{
    const struct pointer_roots *roots = scan->roots;
    address_ranges stacks = address_space_stacks(scan->space);
    address_ranges all = {0};

    FOR_EACH (range, scan->space->own_data)
        PUSH(all, *range);
    for (int i = 0; i < MAX_THREAD_LOCALS; i++)
        PUSH(all, roots->thread_locals[i]);
    PUSH(all, roots->key_values);
    PUSH(all, roots->python_values);
    PUSH(all, roots->stack);
    FOR_EACH (stack, stacks) {
        if (range_at(stack, 1, roots->exiting_at))
            continue;
        if (range_at(stack, 1, roots->main_frame.start))
            stack->end = roots->main_frame.start;
        PUSH(all, *stack);
    }
    return all;
}

/*
 * The scan has up to three passes, and each only looks for the targets that are still missing:
 *
 * 1. The roots alone are scanned. Most lifelong objects have a variable of their own, so the heap
 *    need seldom be read.
 * 2. The heap is divided between CUDA and the program, and pointers are followed from the roots.
 * 3. Pointers are followed from the frame of `main`, which is weaker evidence.
 */
void memory_scan_run(const struct memory_scan *scan)
{
    struct walk *walk = must_exist(calloc(1, sizeof *walk));
    const struct pointer_roots *roots = scan->roots;
    struct address_range frame = roots->exiting_at ? roots->main_frame_copy : roots->main_frame;
    address_ranges full = full_roots(scan);

    walk->scan = scan;
    walk->unreached = scan->targets.count;
    walk->reach = REACH_FULL;
    visit_all(walk, &full, note_target);
    if (walk->unreached) {
        walk->blocks = heap_blocks_read(scan->space);
        set_cuda_aside(walk);
        for (size_t i = 0; !roots->replaces_malloc && i < scan->space->own_data.count; i++)
            visit_range(walk, (struct pending){scan->space->own_data.items[i], 0}, follow_mapping);
        visit_all(walk, &full, follow);
        walk->reach = REACH_FROM_MAIN;
        visit_all(walk, &(address_ranges){&frame, 1, 1}, follow);
    }
    heap_blocks_free(&walk->blocks);
    index_free(&walk->owners);
    free(walk);
}
