/* The one rule that a program arms for itself. Except where it says so, the caller holds the lock.
 */
#ifndef CUFAULT_INJECT_RECORD_ARMING_H
#define CUFAULT_INJECT_RECORD_ARMING_H

#include "common/state/journal.h"

/* Of the rule that is armed, or was last. */
struct arming_tally {
    uint64_t matched, fired;
    const struct site_record *first_site; /* at which it fired */
    uint64_t first_size;
};

/*
 * Replaces any earlier rule. `span`, unless it is NULL, replaces the rule's own trigger, and
 * keeps to the class of the first call that it fails. Returns NULL, or why the rule is refused;
 * nothing is armed then.
 */
const char *arming_set(const char *text, const struct span *span);
void arming_lift(void);

struct arming_tally arming_tally(void);

/* Needs no lock. */
bool arming_selects(enum call_id call);

/* The status to fail the call with, or 0. */
int arming_decide(struct site_record *site, uint64_t size, int device, bool capturing);

/* A forked child keeps the rule, and counts from zero. */
void arming_count_afresh(void);

#endif
