/* Records how a call ended. The recorder's lock must not be held. */
#ifndef CUFAULT_INJECT_HOOKS_RESULTS_H
#define CUFAULT_INJECT_HOOKS_RESULTS_H

#include "inject/hooks/invocation.h"
#include "inject/record/faults.h"

/* Ends the call as the driver would with this status. `refusal` is NULL if a rule chose it. */
void results_fail(struct invocation *call, int status, const struct refusal *refusal);

/* Only sets the status and the outputs: this is no fault of its own. */
void results_imitate(struct invocation *call, int status);

/* For a call that the driver has answered with `call->status`. */
void results_record(struct invocation *call);

#endif
