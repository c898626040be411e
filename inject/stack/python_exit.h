/*
 * The interpreter frees a program's objects in no fixed order before the process exits. So what the
 * program holds is noted before that: its tensors, the values that may be pointers, and how far
 * its generators of random numbers have come.
 */
#ifndef CUFAULT_INJECT_STACK_PYTHON_EXIT_H
#define CUFAULT_INJECT_STACK_PYTHON_EXIT_H

/* Has this done at the interpreter's exit. It needs no GIL, and the caller holds the lock. */
void python_exit_arrange(void);

/* Does it now, for os._exit(), which runs no exit functions. The caller must have the GIL. */
void python_exit_now(void);

#endif
