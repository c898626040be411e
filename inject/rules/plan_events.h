/*
 * Passes on the marks, calls and times that a plan waits for. They open and close rules, change the
 * cap, and end iterations. The caller holds the process's lock.
 */
#ifndef CUFAULT_INJECT_RULES_PLAN_EVENTS_H
#define CUFAULT_INJECT_RULES_PLAN_EVENTS_H

#include "common/calls/calls.h"

void plan_events_on_mark(const char *name);

/* This comes once the call is in the ledger, so that an iteration which it ends includes it. */
void plan_events_on_call(enum call_id call);

/* Ends the timed iterations that are over. Nothing has changed since the last hooked call. */
void plan_events_follow_clock(void);

#endif
