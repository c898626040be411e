/*
 * A Python program keeps its pointers in objects that the interpreter frees before the process
 * exits. So a function that runs at the interpreter's exit lists their values for the harness.
 */
#ifndef CUFAULT_INJECT_STACK_PYTHON_VALUES_H
#define CUFAULT_INJECT_STACK_PYTHON_VALUES_H

/*
 * Registers that function, the first time. It needs no GIL, and the caller holds the process's
 * lock.
 */
void python_values_arrange(void);

/*
 * This is for os._exit(), which runs no such function. It does nothing unless the caller has the
 * GIL.
 */
void python_values_list_now(void);

#endif
