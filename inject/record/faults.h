/* Applies the plan to a call and records the fault. The caller holds the recorder's lock. */
#ifndef CUFAULT_INJECT_RECORD_FAULTS_H
#define CUFAULT_INJECT_RECORD_FAULTS_H

#include "common/state/journal.h"
#include "inject/model/triggers.h"

/* The status to fail the call with, or 0 to let it through. */
int faults_decide(struct triggers *triggers, struct site_record *site, uint64_t size, int device,
                  bool capturing);

/* Counts the calls made at a site before the plan was known. False if it might have failed one. */
bool faults_catch_up(const struct site_record *site);

struct refusal {
    enum refusal_cause cause;
    int card;
    uint64_t size, need, room; /* as in a shortage_record */
};

/* For a call that did not fit. At a site's first, the harness looks at who holds the memory. */
void faults_refuse(struct site_record *site, const struct refusal *refusal);

/* For a forked child. */
void faults_forget(void);

/* The counting part of faults_decide(). False if the harness has not answered for the site. */
bool faults_count_chance(struct site_record *site);

#endif
