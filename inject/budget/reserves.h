/*
 * Follows what stream-ordered pools and graphs reserve, which only the driver knows. These
 * functions ask it, so they are called without the process's lock unless they say so.
 */
#ifndef CUFAULT_INJECT_BUDGET_RESERVES_H
#define CUFAULT_INJECT_BUDGET_RESERVES_H

#include "inject/event/event.h"

/* These come before and after every real call. */
void reserves_before(struct call_event *event);
void reserves_after(const struct call_event *event);

/* This comes under the lock, after the real call and before the ledger learns of it. */
void reserves_follow(struct call_event *event);

void reserves_measure(void);

/* Has the driver take back this process's idle reserves on a card. */
void reserves_release(int card);

/* By how much a call that has drawn from a pool has made the reserve outgrow a counted cap. */
uint64_t reserves_excess(struct call_event *event);

/* Charges the memory of a graph that is about to be launched, if it fits under the call's limit. */
bool reserves_fit_graph(const struct call_event *event, uint64_t *need);

#endif
