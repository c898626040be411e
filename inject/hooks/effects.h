/* Carries what a call does into the ledger. The caller holds the recorder's lock. */
#ifndef CUFAULT_INJECT_HOOKS_EFFECTS_H
#define CUFAULT_INJECT_HOOKS_EFFECTS_H

#include "inject/hooks/invocation.h"
#include "inject/record/recorder.h"

/* After the driver accepted the call. */
void effects_apply(struct recorder *recorder, const struct invocation *call);

/* After a call that could be failed was, by a rule or for lack of memory. */
void effects_note_failure(struct recorder *recorder, const struct invocation *call);

/* Books a new object to a site, which may be NULL. */
void effects_set_maker(struct object *object, const struct recorder *recorder,
                       struct site_record *site);

#endif
