/* Holds a call against the ledger, to see whether it is a misuse. */
#ifndef CUFAULT_INJECT_HOOKS_SUSPICIONS_H
#define CUFAULT_INJECT_HOOKS_SUSPICIONS_H

#include "inject/hooks/invocation.h"

/* With the lock held. It is recorded before the real call, because some misuses crash the driver.
 */
void suspicions_note(const struct recorder *recorder, struct invocation *call);

#endif
