/* Carries what a call has done into the ledger and the other state. The caller holds the lock. */
#ifndef CUFAULT_INJECT_PIPELINE_EFFECTS_H
#define CUFAULT_INJECT_PIPELINE_EFFECTS_H

#include "inject/event/event.h"

/* This is for a call that has taken effect. */
void effects_apply(const struct call_event *event);

/* This is for any call that was made, because a capture also ends when its end fails. */
void effects_follow_captures(const struct call_event *event);

#endif
