/*
 * The stack memo finds the calling thread's native stack without unwinding it.
 *
 * Unwinding takes microseconds, as long as the allocation itself. But its result depends only on a
 * few words of the stack: each return address, and the saved frame pointer of a frame whose size
 * can vary. The first time, the unwinder notes the address and value of each such word, called a
 * witness. If a later call starts from the same frame address and finds every witness unchanged, it
 * has the same stack, and a few comparisons have shown that.
 *
 * The caller holds the process's lock, for the reason that loader/segments.h gives.
 */
#ifndef CUFAULT_INJECT_STACK_MEMO_H
#define CUFAULT_INJECT_STACK_MEMO_H

#include "common/state/journal.h"

struct native_stack {
    uint32_t count;
    const uint64_t *addresses;
    uint64_t hash;            /* One in each call, innermost first, without the injector's own. */
    struct site_record *site; /* The caller keeps its site here. It is NULL in a new memo. */
};

/* `call_key` keeps the memos of different calls apart. The result is good until the next call. */
struct native_stack *memo_find_stack(uint32_t call_key);

#endif
