/* Works out which context, device and kind of memory a call is about. */
#ifndef CUFAULT_INJECT_HOOKS_PLACEMENT_H
#define CUFAULT_INJECT_HOOKS_PLACEMENT_H

#include "inject/hooks/invocation.h"

/* The call's stream, as any variant of a driver function takes it. */
CUstream placement_handle(const struct invocation *call);

/* Asks the driver, so the recorder's lock must not be held. */
void placement_ask_driver(struct invocation *call);

/* Corrects that answer where the call names a stream, pool or allocation that the ledger knows. */
void placement_ask_ledger(struct invocation *call, const struct ledger *ledger);

/* Tells the call's stream from all others, the default streams of other threads too. Never 0. */
uint64_t placement_stream(const struct invocation *call);
uint64_t placement_stream_of(enum call_id call, CUstream stream);

/* After the first two. This asks the driver again. */
void placement_find_card(struct placement *placement);

#endif
