/*
 * Reads the calling thread's Python frames from CPython's own structures. The GIL may be released,
 * but a thread's frames do not change while it is in a call to C.
 */
#ifndef CUFAULT_INJECT_RECORD_PYTHON_H
#define CUFAULT_INJECT_RECORD_PYTHON_H

#include "common/state/journal.h"

/* Marks a word that holds a function record's offset, above a line number. */
#define PYTHON_FRAME (UINT64_C(1) << 63)

/* Looks for an interpreter, the first time. The recorder's lock must not be held. */
void python_find(void);
bool python_is_found(void);

/* A library has been loaded. It may be an interpreter, so python_find() looks again. */
void python_note_load(void);

/* Once one is found, and with the lock held: writes the frames innermost first, and counts them. */
uint32_t python_capture(uint64_t words[MAX_FRAMES]);

/* Whatever its version. The caller does not hold the lock. */
bool python_is_loaded(void);

#endif
