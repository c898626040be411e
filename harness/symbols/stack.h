/* A call stack in source terms, and who it belongs to. No I/O. */
#ifndef CUFAULT_HARNESS_SYMBOLS_STACK_H
#define CUFAULT_HARNESS_SYMBOLS_STACK_H

#include "common/calls/calls.h"
#include "harness/symbols/owners.h"

struct stack {
    frame_list all;    /* innermost first, with inlined calls; Python's come last */
    frame_list native; /* without Python's, the CUDA runtime, and what calls main */
    frame_list frames; /* the same, with Python's frames in place of the interpreter's */
    const char *entry; /* the runtime function that was called, if it is known */
    bool through_runtime, through_shared_runtime;
    const char *library;       /* the NVIDIA library that made the call, or NULL */
    const struct cache *cache; /* the allocator that made it, or NULL */
    bool is_uncached; /* with its pool turned off, so that it holds what the program does */
    bool in_python, has_python_frames;
};

struct stack stack_from_frames(frame_list all);

/* For a thread that was stopped anywhere. `*call` is the C library's or CUDA's function, or NULL.
 */
struct stack stack_of_waiter(frame_list all, const char **call);

/* The name that the program called: the runtime function if there was one. */
const char *stack_call_name(const struct stack *stack, enum call_id call);

/* The library that made the call, or else the one whose entry point it is; or NULL. */
const char *stack_library_of(const struct stack *stack, enum call_id call);

/* True for the calls with which the runtime loads a program's kernels, and keeps them for good. */
bool stack_is_runtimes_own(const struct stack *stack, enum call_id call);

/* The allocator that made the call, unless its pool is turned off; or NULL. */
const struct cache *stack_pool(const struct stack *stack);

/* True if what the call leaves can be a leak: it is not a cache's, a library's or the runtime's. */
bool stack_is_judged(const struct stack *stack, enum call_id call);

/* The same for the same source lines. Without `whole_paths`, also after a build elsewhere. */
const char *stack_key(const struct stack *stack, bool whole_paths);

#endif
