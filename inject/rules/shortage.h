/*
 * The shortage that a rule with `times: shortage` starts. From its fault on, the process gets no
 * more of that class of memory than it held then. ledger/rooms.h counts the bytes.
 */
#ifndef CUFAULT_INJECT_RULES_SHORTAGE_H
#define CUFAULT_INJECT_RULES_SHORTAGE_H

#include "inject/rules/refusal.h"
#include "inject/state/process_state.h"

/* These two need the lock. A plan's shortage lasts until the rule's `until`. */
void shortage_start(enum call_class class, uint32_t rule);
void shortage_start_armed(enum call_class class);

/* Ends the shortages of the rule that the program has armed. */
void shortage_lift_armed(void);

/* False if the process has no shortage. The next two then need not be called. */
static inline bool shortage_may_last(void)
{
    return this_process.ledger.rooms.open;
}

/*
 * Returns false, and says why, if a shortage leaves no room for the request. The class may be
 * CLASS_NONE. This function and the next take the lock.
 */
bool shortage_admits(enum call_class class, int card, uint64_t size, struct refusal *refusal);

/* Returns the most that a query may report as free on the card. It is UINT64_MAX with no shortage.
 */
uint64_t shortage_free_bytes(int card);

#endif
