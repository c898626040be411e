/* Decides what becomes of the files that a run has changed. */
#ifndef CUFAULT_HARNESS_CAMPAIGN_AFTERMATH_H
#define CUFAULT_HARNESS_CAMPAIGN_AFTERMATH_H

#include "harness/files/undo.h"
#include "harness/process/job.h"

/*
 * Reads the files into the run, and then keeps them or puts them back. `done` is whether the run
 * was carried out to its end.
 */
bool aftermath_settle(const struct undo *undo, const struct job *job, struct run *run, bool done,
                      struct error *error);

#endif
