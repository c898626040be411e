/* Turns the records of a process's journal into its sites, misuses and stale reads. */
#ifndef CUFAULT_HARNESS_STATE_RECORDS_H
#define CUFAULT_HARNESS_STATE_RECORDS_H

#include "harness/state/answers.h"
#include "harness/verdict/history.h"
#include "harness/verdict/run.h"

/*
 * Also adds to the run's shortages, to the history, and to the count of sites that the harness had
 * answered. False if the journal is damaged.
 */
bool records_read(const struct answers *answers, struct process *process, struct run *run,
                  struct history *history, uint64_t *answered);

#endif
