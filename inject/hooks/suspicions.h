/* Holds a call against the ledger, to see whether it is a misuse. */
#ifndef CUFAULT_INJECT_HOOKS_SUSPICIONS_H
#define CUFAULT_INJECT_HOOKS_SUSPICIONS_H

#include "inject/hooks/invocation.h"

/*
 * The ledger does not see imported memory, which may lie where a block was freed. This takes the
 * suspicion off a copy's operand if the driver has memory there. The caller holds the lock, which
 * is let go while the driver is asked.
 */
void suspicions_excuse_imports(const struct recorder *recorder, struct invocation *call);

/* The caller holds the lock. This comes before the real call, as some misuses crash the driver. */
void suspicions_note(const struct recorder *recorder, struct invocation *call);

#endif
