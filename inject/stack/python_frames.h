/*
 * Reads the calling thread's Python frames from CPython's own structures. The GIL may be released,
 * but a thread's frames do not change while it is in a call to C.
 */
#ifndef CUFAULT_INJECT_STACK_PYTHON_FRAMES_H
#define CUFAULT_INJECT_STACK_PYTHON_FRAMES_H

#include "common/state/journal.h"

/* This bit marks a word that holds a function record's offset, above a line number. */
#define PYTHON_FRAME (UINT64_C(1) << 63)

/* Looks for an interpreter, the first time. The process's lock must not be held. */
void python_find(void);
bool python_is_found(void);

/* A library has been loaded. It may be an interpreter, so python_find() looks again. */
void python_note_load(void);

/*
 * Writes the frames, innermost first, and returns their number. An interpreter must have been
 * found, and the caller holds the lock.
 */
uint32_t python_capture(uint64_t words[MAX_FRAMES]);

/* A hash of the places that those frames are at, which is far cheaper to get. The same holds. */
uint64_t python_stack_key(void);

/* The frames of a thread that waits while others do its work, as in a backward pass. */
struct lent_frames {
    uint64_t key;
    uint32_t count;
    uint64_t words[MAX_FRAMES];
    struct lent_frames *next;
};

/*
 * Between these two calls, a thread that has `borrows_frames` gets the caller's frames outside its
 * own. If several threads lend theirs, the latest one's are taken. The lock must not be held.
 */
void python_lend(struct lent_frames *frames);
void python_take_back(struct lent_frames *frames);

/* True if an interpreter of any version is loaded. The caller does not hold the lock. */
bool python_is_loaded(void);

#endif
