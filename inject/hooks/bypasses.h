/*
 * Notices code that still reaches a library's entry points past their hooks: it uses a version that
 * has no hooks, or redirects.h could not reach its references.
 */
#ifndef CUFAULT_INJECT_HOOKS_BYPASSES_H
#define CUFAULT_INJECT_HOOKS_BYPASSES_H

#include "common/calls/calls.h"

/* Looks at what was loaded since the last time. The caller holds the lock, or is exiting. */
void bypasses_look(void);

/* Records that some code makes this call unseen. */
void bypasses_note(enum call_id call);

/*
 * True if the object at this load address is one of NVIDIA's libraries. They use each other's
 * sublibraries, and that hides nothing of the program's. The caller holds the lock.
 */
bool bypasses_is_nvidias(uintptr_t base);

#endif
