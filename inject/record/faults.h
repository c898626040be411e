/* Applies the plan to a call and records the fault. The caller holds the recorder's lock. */
#ifndef CUFAULT_INJECT_RECORD_FAULTS_H
#define CUFAULT_INJECT_RECORD_FAULTS_H

#include "common/state/journal.h"
#include "inject/model/triggers.h"

/* The status to fail the call with, or 0 to let it through. */
int faults_decide(struct triggers *triggers, struct site_record *site, uint64_t size, int device);

#endif
