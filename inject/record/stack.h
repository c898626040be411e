/* Captures the calling thread's stack. Takes no lock of the injector's. */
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
