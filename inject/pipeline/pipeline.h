/*
 * The one way through the injector, for the calls of every source:
 *
 *     struct call_event event = {.call = ..., .arguments = ...};
 *
 *     if (event_decide(&event))
 *         event_commit(&event, make_the_real_call());
 *     return event.status;
 *
 * The caller does not hold the process's lock, and it is never held during the real call.
 */
#ifndef CUFAULT_INJECT_PIPELINE_PIPELINE_H
#define CUFAULT_INJECT_PIPELINE_PIPELINE_H

#include "inject/event/event.h"

/* True if a rule may fail the call, or the plan waits for it. */
bool event_is_heeded(enum call_id call);

/* False for a call that nothing in this run depends on. Its source then need not make an event. */
bool event_is_needed(enum call_id call);

/*
 * Returns true if the real call is to be made, and event_commit() must then follow. Otherwise the
 * call has failed: the fault is recorded, and the event's status and outputs are set.
 */
bool event_decide(struct call_event *event);

/* Records the real call's result. A cap or a late fault may still change the event's status. */
void event_commit(struct call_event *event, int status);

/* Sets the status and the outputs as the real call does when it fails, and records nothing. */
void event_imitate_failure(struct call_event *event, int status);

#endif
