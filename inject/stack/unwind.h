/* Unwinds the calling thread, and notes which words of its stack decided the result. */
#ifndef CUFAULT_INJECT_STACK_UNWIND_H
#define CUFAULT_INJECT_STACK_UNWIND_H

#include "common/state/journal.h"

enum {
    MAX_WITNESSES = 4 * MAX_FRAMES
};

struct witness {
    const uintptr_t *slot;
    uintptr_t value;
};

struct unwinding {
    uint32_t count;
    uint64_t addresses[MAX_FRAMES];

    /*
     * Another stack from the same frame equals this one if all of these hold. They must be compared
     * in order, because a slot is only known to be readable once those before it have held.
     */
    uint32_t witness_count;
    struct witness witnesses[MAX_WITNESSES];
    bool is_witnessed; /* This is false if no words can tell, as inside a signal handler. */
};

/* `frame` is __builtin_frame_address(0) of the caller. */
void unwind(struct unwinding *result, const void *frame);

#endif
