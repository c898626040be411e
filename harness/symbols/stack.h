/* Describes a call stack in source terms, and says whom it belongs to. It does no I/O. */
#ifndef CUFAULT_HARNESS_SYMBOLS_STACK_H
#define CUFAULT_HARNESS_SYMBOLS_STACK_H

#include "common/calls/calls.h"
#include "harness/symbols/owners.h"

struct handler;

struct stack {
    frame_list all;    /* These are innermost first, with inlined calls. Python's come last. */
    frame_list native; /* These lack Python's, the CUDA runtime's, and those that call `main`. */
    frame_list frames; /* These are `native`, with Python's frames in place of the interpreter's. */
    const char *entry; /* This is the runtime function that was called, if it is known. */
    size_t runtime_frames; /* So many of `all` are the runtime's. */
    bool through_shared_runtime;
    const char *library;       /* This NVIDIA library made the call, unless it is NULL. */
    const struct cache *cache; /* This pooling allocator made the call, unless it is NULL. */
    bool is_uncached; /* That allocator's pool is off, so it holds only what the program does. */
    bool is_tensor;   /* The call asks that allocator for a block, which is the program's own. */
    bool in_python, has_python_frames;
    const struct handler *handler; /* The code that would catch a lack of memory, if it is known. */
};

struct stack stack_from_frames(frame_list all);

/*
 * Makes the stack of a thread that was stopped anywhere. It sets `*call` to the function of the C
 * library or of CUDA in which the thread is, or to NULL.
 */
struct stack stack_of_waiter(frame_list all, const char **call);

/* Returns the name that the program called, which is the runtime's function if there was one. */
const char *stack_call_name(const struct stack *stack, enum call_id call);

/* Returns the library that made the call, or else the one whose entry point it is, or NULL. */
const char *stack_library_of(const struct stack *stack, enum call_id call);

/* True for the calls with which the runtime loads a program's kernels, and keeps them for good. */
bool stack_is_runtimes_own(const struct stack *stack, enum call_id call);

/* True if a framework whose tensors have a hook makes this call of the driver to serve one. */
bool stack_serves_tensors(const struct stack *stack, enum call_class class);

/* True inside PyTorch's engine for backward passes, whichever function has started the pass. */
bool stack_is_in_backward(const struct stack *stack);

/* False for a frame of a library, a framework or an installed package that the program has called.
 */
bool stack_frame_is_programs(const struct stack *stack, const struct frame *frame);

/* Returns the stack with only those `frames` that lie outside the library which made its call. */
struct stack stack_outside_library(const struct stack *stack);

/* True if PyTorch or an installed Python package has made the call, or asked a library for it. */
bool stack_is_frameworks(const struct stack *stack);

/* Returns the number of outermost frames in which the two stacks are on the same lines. */
size_t stack_shared_callers(const struct stack *one, const struct stack *other);

/* Returns the pooling allocator that made the call, or NULL if there is none, its pool is off, or
 * the call is for one of its tensors. */
const struct cache *stack_pool(const struct stack *stack);

/* True if what the call leaves can be a leak: it is not a cache's, a library's or the runtime's. */
bool stack_is_judged(const struct stack *stack, enum call_id call);

/*
 * Returns a text that is equal for stacks with the same source lines. Without `whole_paths`, it is
 * also equal after a build in another folder.
 */
const char *stack_key(const struct stack *stack, bool whole_paths);

#endif
