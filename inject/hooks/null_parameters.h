/*
 * Finds the kernel launch that was given the null pointer of a failed allocation.
 *
 * A zero among a kernel's parameters proves nothing: it may be a number, or an optional pointer.
 * So such a launch is only a suspect. It becomes a misuse if the driver then reports an illegal
 * address, and is cleared if a wait for it succeeds.
 */
#ifndef CUFAULT_INJECT_HOOKS_NULL_PARAMETERS_H
#define CUFAULT_INJECT_HOOKS_NULL_PARAMETERS_H

#include "inject/hooks/invocation.h"

/* False until an allocation has failed. Until then launches need not come here. */
bool null_parameters_are_watched(void);

/* After any call of the driver, with its real status, or after a failure that was injected. */
void null_parameters_follow(const struct invocation *call);
void null_parameters_note_failure(void);

/* A misuse of what failed at this site is on record already. The caller holds the lock. */
void null_parameters_explain(uint32_t failed_at);

#endif
