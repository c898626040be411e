#include "inject/record/stack.h"

#include <string.h>

#include "common/hash.h"
#include "common/rare.h"
#include "inject/model/heap.h"
#include "inject/record/segments.h"
#include "inject/record/unwinding.h"

enum {
    BUCKET_BITS = 11,
    BUCKETS = 1 << BUCKET_BITS,
    MEMO_BYTES = 4 << 20, /* beyond which all are dropped, and those in use come back */
};

/*
 * The first stack from a frame is filed under that frame's address. One that differs from it is
 * filed under the first word that differs, and so on, so a search compares only a few.
 */
struct memo {
    uint64_t key;
    const void *frame;
    uint32_t sort;
    uint32_t witness_count;
    struct native_stack stack;
    struct memo *next;
    struct witness witnesses[]; /* and then the addresses */
};

static struct memo *buckets[BUCKETS];
static struct memo *latest[BUCKETS]; /* to have been recognised, by its frame */
static size_t memo_bytes;
static uint64_t unloads;

void stack_forget(void)
{
    for (int i = 0; memo_bytes && i < BUCKETS; i++) {
        for (struct memo *memo; (memo = buckets[i]); heap_give(memo))
            buckets[i] = memo->next;
        latest[i] = NULL;
    }
    memo_bytes = 0;
}

RARE static void follow_unloads(void)
{
    uint64_t before = unloads;

    unloads = segments_changes().unloads;
    if (unloads != before)
        stack_forget();
}

static struct memo *memo_under(uint64_t key, const void *frame, uint32_t sort)
{
    struct memo *memo = buckets[hash_place(key, BUCKET_BITS)];

    while (memo && (memo->key != key || memo->frame != frame || memo->sort != sort))
        memo = memo->next;
    return memo;
}

static uint64_t first_key(const void *frame, uint32_t sort)
{
    return (uintptr_t)frame * 31 + sort;
}

/* NULL if the stack is the memo's. */
static const struct witness *first_to_differ(const struct memo *memo)
{
    const struct witness *end = memo->witnesses + memo->witness_count;

#pragma GCC unroll 4
    for (const struct witness *witness = memo->witnesses; witness < end; witness++)
        if (*witness->slot != witness->value)
            return witness;
    return NULL;
}

/* NULL if there is none; `*key` is then where to file it. */
static struct memo *recall(const void *frame, uint32_t sort, uint64_t *key)
{
    const struct witness *witness;
    struct memo *memo;

    *key = first_key(frame, sort);
    while ((memo = memo_under(*key, frame, sort)) && (witness = first_to_differ(memo)))
        *key = hash_mix(*key + (uintptr_t)witness->slot, *witness->slot);
    return memo;
}

static struct memo *remember(const struct unwinding *found, const void *frame, uint32_t sort)
{
    size_t witnesses = found->witness_count * sizeof *found->witnesses;
    size_t addresses = found->count * sizeof *found->addresses;
    struct memo *memo = heap_take(sizeof *memo + witnesses + addresses);
    uint64_t key;

    if (!memo)
        return NULL;
    if (memo_bytes > MEMO_BYTES)
        stack_forget();
    recall(frame, sort, &key);
    memo_bytes += sizeof *memo + witnesses + addresses;

    uint64_t *copy = (uint64_t *)&memo->witnesses[found->witness_count];
    *memo = (struct memo){key,
                          frame,
                          sort,
                          found->witness_count,
                          {found->count, copy, unloads, NULL},
                          buckets[hash_place(key, BUCKET_BITS)]};
    memcpy(memo->witnesses, found->witnesses, witnesses);
    memcpy(copy, found->addresses, addresses);
    buckets[hash_place(key, BUCKET_BITS)] = memo;
    return memo;
}

RARE static struct native_stack *learn(const void *frame, uint32_t sort)
{
    /* Under the lock, and they spare a small thread stack. */
    static struct unwinding found;
    static struct native_stack passing;

    unwind(&found, frame);

    struct memo *memo = found.is_witnessed ? remember(&found, frame, sort) : NULL;
    passing = (struct native_stack){found.count, found.addresses, unloads, NULL};
    return memo ? &memo->stack : &passing;
}

/* Not inlined, so that its frame stays as it is from recall() to unwind(). */
__attribute__((noinline, flatten)) struct native_stack *stack_find(uint32_t sort)
{
    const void *frame = __builtin_frame_address(0);
    uint64_t key;

    if (segments_may_have_gone())
        follow_unloads();

    struct memo **memo = &latest[hash_place(first_key(frame, sort), BUCKET_BITS)];
    if (!*memo || (*memo)->frame != frame || (*memo)->sort != sort || first_to_differ(*memo))
        *memo = recall(frame, sort, &key);
    return *memo ? &(*memo)->stack : learn(frame, sort);
}
