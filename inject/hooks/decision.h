/* Applies the plan to a call of the driver or of a library, before the call is made. */
#ifndef CUFAULT_INJECT_HOOKS_DECISION_H
#define CUFAULT_INJECT_HOOKS_DECISION_H

#include "inject/hooks/invocation.h"

/* False for a call that nothing depends on in this run: it need not even be recorded. */
bool decision_is_needed(enum call_id call);

/* Whether a rule may fail the call, or the plan waits for it. */
bool decision_heeds(enum call_id call);

/* Either fails the call, which sets its status, or prepares for the real one. */
void decision_make(struct invocation *call);

#endif
