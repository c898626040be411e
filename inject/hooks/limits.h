/*
 * Holds the calls that take memory to the plan's caps and delays. These functions ask the driver,
 * so the recorder's lock must not be held.
 */
#ifndef CUFAULT_INJECT_HOOKS_LIMITS_H
#define CUFAULT_INJECT_HOOKS_LIMITS_H

#include "inject/hooks/invocation.h"
#include "inject/record/faults.h"

/* Brings an occupied card in line with the cap, which may have changed with time. */
void limits_update(void);

/* Sets the charge for what the call would make. */
void limits_price(struct invocation *call);

/*
 * False if there is no room for the call. Otherwise its bytes may have been `promised`, and it may
 * be `on_trial`: only the driver knows if a small block needs a new page, or a pool a new step.
 */
bool limits_admit(struct invocation *call, struct refusal *refusal);

/*
 * After a call on trial has succeeded, with the lock held. True if its block lies in memory that
 * is charged already, which ends the trial.
 */
bool limits_cover(struct ledger *ledger, struct invocation *call);

/* Otherwise, and without the lock. False if the block did not fit, and has been freed again. */
bool limits_confirm(struct invocation *call, struct refusal *refusal);

/* After the driver ran out of memory. True if that is the plan's doing: the card is occupied. */
bool limits_explain_failure(const struct invocation *call, struct refusal *refusal);

#endif
