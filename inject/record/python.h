/*
 * Reads the calling thread's Python frames from CPython's own structures. The GIL may be released,
 * but a thread's frames do not change while it is in a call to C.
 */
#ifndef CUFAULT_INJECT_RECORD_PYTHON_H
#define CUFAULT_INJECT_RECORD_PYTHON_H

#include "inject/record/stack.h"

/* Looks for an interpreter, the first time. The recorder's lock must not be held. */
void python_find(void);

/* Appends the frames, if any, innermost first. The caller holds the recorder's lock. */
void python_capture(struct raw_stack *stack);

/* Whatever its version. The caller does not hold the lock. */
bool python_is_loaded(void);

#endif
