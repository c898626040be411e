/*
 * Finds the calling thread's native stack. Unwinding takes microseconds, so each stack is
 * remembered, and recognised by the words that the unwinder would read. Unwinding also takes a
 * lock of the loader's which fork() does not reset, so the caller holds the recorder's lock, for
 * which fork() waits.
 */
#ifndef CUFAULT_INJECT_RECORD_STACK_H
#define CUFAULT_INJECT_RECORD_STACK_H

#include "common/state/journal.h"

struct native_stack {
    uint32_t count;
    const uint64_t *addresses; /* one in each call, innermost first, without the injector's own */
    uint64_t unloads; /* how often a library was unloaded: addresses are reused after that */
    struct site_record *site; /* the caller's to set: NULL, or as it was left for this `sort` */
};

/* The result is good until the next call. */
struct native_stack *stack_find(uint32_t sort);

void stack_forget(void);

#endif
