/* The one rule that a program arms for itself, through cufault.h. The caller holds the lock. */
#ifndef CUFAULT_INJECT_RULES_ARMING_H
#define CUFAULT_INJECT_RULES_ARMING_H

#include "common/state/journal.h"
#include "inject/state/process_state.h"

/*
 * Arms a rule in place of any earlier one. If `span` is not NULL, it replaces the rule's own
 * trigger, and the rule keeps to the class of the first call that it fails. Returns NULL, or the
 * reason why the rule is refused. Nothing is armed then.
 */
const char *arming_set(const char *text, const struct span *span);
/* Has the rule that was just set start a shortage, which ends after so many failures. */
void arming_make_shortage(uint64_t most_faults);

/* Has the delay of the rule that was just set make the call itself wait. */
void arming_hold_host(void);
/* True while such a rule is armed. This needs no lock. */
bool arming_holds_host(void);

/* This also ends the rule's holds, and closes its log. It needs no lock. */
void arming_lift(void);
struct arming_tally arming_tally(void);

/* True if the armed rule names the call. This needs no lock. */
bool arming_selects(enum call_id call);

/* This is about the last rule, even if that has been lifted. */
bool arming_names_tensors(void);

/* For a call that the rule selects, this gives the status to fail it with, or 0. */
int arming_decide(struct site_record *site, struct attempt attempt);

/* Counts a call that the rule has failed, or that its shortage has refused. */
void arming_count_fault(struct site_record *site, uint64_t size);

#endif
