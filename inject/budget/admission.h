/*
 * Holds the calls that take memory to the plan's caps and delays.
 *
 * No lock is held during the real call, and other threads and processes allocate meanwhile. So the
 * call's bytes are promised to it first: they are added to the footprint and published, if the card
 * has room. When the call is committed, the promise gives way to the real object under one hold of
 * the lock, and so the bytes never look free in between.
 *
 * Two sorts of call are made on trial, because only the driver knows what they cost. A small block
 * needs a new page or none, which its address shows. A stream-ordered block may make its pool
 * reserve far more than its size. If the cost turns out not to fit, the block is freed again and
 * the call fails.
 *
 * These functions may ask the driver, so they are called without the lock unless they say so.
 */
#ifndef CUFAULT_INJECT_BUDGET_ADMISSION_H
#define CUFAULT_INJECT_BUDGET_ADMISSION_H

#include "inject/event/event.h"
#include "inject/rules/faults.h"

/* Brings an occupied card in line with the cap, which may have changed with time. */
void admission_update_cap(void);

/* Sets the charge for what the call would make. */
void admission_price(struct call_event *event);

/* Step 1, for a call that takes memory. Returns false, and says why, if there is no room for it. */
bool admission_request(struct call_event *event, struct refusal *refusal);

/*
 * Step 2, for a real call that has succeeded. This alone needs the process's lock. It returns true
 * if the call was not on trial, or its block lies in memory that is charged already.
 */
bool admission_is_covered(struct call_event *event);

/* Step 3, for any other block. Returns false if it did not fit, and has been freed again. */
bool admission_confirm(struct call_event *event, struct refusal *refusal);

/* Step 4, under the lock, takes back the promise just before the ledger learns the result. */
void admission_end(const struct call_event *event);

/* True if the driver has run out of memory because the plan has had the card occupied. */
bool admission_explain_failure(const struct call_event *event, struct refusal *refusal);

#endif
