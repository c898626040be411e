/*
 * Follows what stream-ordered pools and graphs reserve, which only the driver knows. These
 * functions ask it, so the recorder's lock must not be held.
 */
#ifndef CUFAULT_INJECT_HOOKS_RESERVES_H
#define CUFAULT_INJECT_HOOKS_RESERVES_H

#include "inject/hooks/invocation.h"
#include "inject/record/recorder.h"

/* Around every real call. */
void reserves_before(struct invocation *call);
void reserves_after(const struct invocation *call);

/* With the lock held, after the real call and before the ledger learns of it. */
void reserves_follow(struct ledger *ledger, struct invocation *call);

/*
 * With the lock held. True if a new block lies inside an old one of a pool whose reserve has not
 * changed since: then it has not made that grow.
 */
bool reserves_cover(const struct object *old, uint64_t address, uint64_t size);

void reserves_measure(void);

/* Has the driver take back this process's idle reserves on a card. */
void reserves_release(int card);

/* After a call has drawn from a pool: by how much it made the reserve outgrow a counted cap. */
uint64_t reserves_excess(struct invocation *call);

/* Charges the memory of a graph that is about to be launched, if it fits under `call->limit`. */
bool reserves_fit_graph(const struct invocation *call, uint64_t *need);

#endif
