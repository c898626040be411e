/* Puts a thread's Python frames in the place of the interpreter's native ones. No I/O. */
#ifndef CUFAULT_HARNESS_SYMBOLS_PYTHON_H
#define CUFAULT_HARNESS_SYMBOLS_PYTHON_H

#include "harness/symbols/frame.h"

/* True if the interpreter is running code on this stack, whether or not its frames were read. */
bool python_is_running(const frame_list *native);

/* The native frames that Python called, then Python's, then whatever else lies further out. */
frame_list python_merge(const frame_list *native, const frame_list *python);

/* True for a Python frame of the standard library or of an installed package. */
bool python_is_installed(const struct frame *frame);

#endif
