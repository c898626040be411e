/* Finds the code on a stack that would catch a lack of memory. Only Python's can be seen. */
#ifndef CUFAULT_HARNESS_SYMBOLS_HANDLER_H
#define CUFAULT_HARNESS_SYMBOLS_HANDLER_H

#include "harness/symbols/stack.h"

/* An `except` clause. */
struct handler {
    struct stack stack; /* Its one frame has the clause's line. */
    const char *key;    /* It is the same for the same clause, whoever has called its function. */
    size_t callers;     /* The frames of the guarded stack from its function outwards. */
    bool lowers_batch_size; /* It belongs to a package whose job is to find a size that fits. */
};

/* Returns the innermost handler, or NULL. This reads source files. */
const struct handler *handler_find(const struct stack *stack);

#endif
