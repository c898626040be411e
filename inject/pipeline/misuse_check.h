/* Holds a call against the ledger, to see whether it is a misuse. */
#ifndef CUFAULT_INJECT_PIPELINE_MISUSE_CHECK_H
#define CUFAULT_INJECT_PIPELINE_MISUSE_CHECK_H

#include "inject/event/event.h"

/*
 * The ledger does not see imported memory, which may lie where a block was freed. This takes such
 * an operand out of a copy's arguments if the driver has memory there. The lock must not be held.
 */
void misuse_excuse_imports(struct call_event *event);

/* Records what the ledger says is wrong with the call, if anything. The caller holds the lock. */
void misuse_check(struct call_event *event);

/*
 * Counts a misuse in the journal, which has one record for each distinct one. Returns that record,
 * or NULL if there is nothing to count or no room. The caller holds the lock.
 */
struct misuse_record *misuse_count(const struct site_record *site, struct suspicion suspicion);

#endif
