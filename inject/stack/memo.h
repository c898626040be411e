/*
 * Finds the calling thread's native stack. Unwinding takes microseconds, so each stack is
 * remembered, and recognised by the words that the unwinder would read. Unwinding also takes a
 * lock of the loader's which fork() does not reset, so the caller holds the process's lock, for
 * which fork() waits.
 */
#ifndef CUFAULT_INJECT_STACK_MEMO_H
#define CUFAULT_INJECT_STACK_MEMO_H

#include "common/state/journal.h"

struct native_stack {
    uint32_t count;
    const uint64_t *addresses; /* one in each call, innermost first, without the injector's own */
    struct site_record *site; /* the caller's to set: NULL, or as it was left for this `call_key` */
};

/* The result is good until the next call. */
struct native_stack *memo_find_stack(uint32_t call_key);

#endif
