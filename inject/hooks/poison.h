/*
 * Imitates a sticky error. From then on this process's work on the device fails with it, until the
 * context is destroyed. The real context stays healthy.
 */
#ifndef CUFAULT_INJECT_HOOKS_POISON_H
#define CUFAULT_INJECT_HOOKS_POISON_H

#include "inject/hooks/invocation.h"

/* For a call that a rule has failed. Does nothing unless the status is sticky. */
void poison_start(const struct invocation *call, int status);

bool poison_is_present(void);

/* The status that the call has to fail with, which is then counted; or 0. */
int poison_status(const struct invocation *call);

/* For these two the caller holds the recorder's lock. */
void poison_start_context(void);
void poison_end_context(uint64_t context);

#endif
