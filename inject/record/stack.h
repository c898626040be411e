/*
 * Captures the calling thread's stack. That takes a lock of the loader's which fork() does not
 * reset, so the caller holds the recorder's lock, for which fork() waits.
 */
#ifndef CUFAULT_INJECT_RECORD_STACK_H
#define CUFAULT_INJECT_RECORD_STACK_H

#include "common/state/journal.h"

/* Marks a word that holds a function record's offset, above a line number. */
#define PYTHON_FRAME (UINT64_C(1) << 63)

struct raw_stack {
    uint64_t unloads; /* how often a library was unloaded: addresses are reused after that */
    uint32_t count;
    uint64_t words[2 * MAX_FRAMES]; /* an address in each call, innermost first; then Python's */
};

/* Leaves out the injector's own frames. */
void stack_capture(struct raw_stack *stack);

#endif
