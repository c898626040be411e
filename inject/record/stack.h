/*
 * Captures the calling thread's stack. That takes a lock of the loader's which fork() does not
 * reset, so the caller holds the recorder's lock, for which fork() waits.
 */
#ifndef CUFAULT_INJECT_RECORD_STACK_H
#define CUFAULT_INJECT_RECORD_STACK_H

#include "common/state/journal.h"

struct raw_stack {
    uint64_t unloads; /* how often a library was unloaded: addresses are reused after that */
    uint32_t count;
    uintptr_t addresses[MAX_FRAMES]; /* inside each call instruction, innermost first */
};

/* Leaves out the injector's own frames. */
void stack_capture(struct raw_stack *stack);

#endif
