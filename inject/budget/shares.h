/* Shows this process's footprint to the run's other processes. The caller holds the lock. */
#ifndef CUFAULT_INJECT_BUDGET_SHARES_H
#define CUFAULT_INJECT_BUDGET_SHARES_H

#include <stdbool.h>
#include <stdint.h>

/*
 * Publishes what the process holds on one card. If the card would then go over `limit`, this
 * publishes nothing and returns false, and the caller undoes its change.
 */
bool shares_publish(int card, uint64_t limit);

/* Publishes what has happened already, whether or not it fits, and adds it to the timeline. */
void shares_publish_changes(void);

/* By how much the process's footprint on the card has grown since it was published. */
uint64_t shares_unpublished(int card);

/* Counts a wait for the device, which may end the delay of a free. */
void shares_note_sync(void);

#endif
