/* Works out which context, device and kind of memory a call is about. */
#ifndef CUFAULT_INJECT_HOOKS_PLACEMENT_H
#define CUFAULT_INJECT_HOOKS_PLACEMENT_H

#include "inject/hooks/invocation.h"

/* Asks the driver, so the recorder's lock must not be held. */
void placement_ask_driver(struct invocation *call);

/* Corrects that answer where the call names a stream, pool or allocation that the ledger knows. */
void placement_ask_ledger(struct invocation *call, const struct ledger *ledger);

/* After the first two. This asks the driver again. */
void placement_find_card(struct placement *placement);

#endif
