/*
 * Carries out a rule's `delay`. A hold is a host function that sleeps, so it puts no kernel on the
 * card and ends with its process. Each has a deadline of its own, and the harness can end them all.
 */
#ifndef CUFAULT_INJECT_RULES_HOLDS_H
#define CUFAULT_INJECT_RULES_HOLDS_H

#include "inject/event/operations.h"

/* A rule gives this in place of a status, and leaves its delay in `this_thread.hold`. */
enum {
    STATUS_HOLD = -1
};

/*
 * Holds the call's stream, or the calling thread if the call has none, for that time. The call's
 * `object` becomes the hold's owner. The lock must not be held.
 */
RARE void holds_place(struct stream_call call);

/* Tells the holds of a call, and returns true if it is behind one of them. It takes the lock. */
bool holds_note_operation(const struct operation_record *operation);

/*
 * Gives how much of its patience a call may spend in waiting for its own work, so that the host
 * still goes on during every hold. It takes the lock.
 */
uint64_t holds_limit_wait(uint64_t patience);

/* This call's work did not end, so its stream may be behind the holds. It takes the lock. */
void holds_note_vain_wait(const struct operation_record *operation);

/* Ends the holds with this owner, such as a communicator that is aborted. It takes the lock. */
void holds_release(uint64_t owner);

/* Ends all of this process's holds, now and from now on. A signal handler may call it. */
void holds_release_all(void);

#endif
