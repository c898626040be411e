/*
 * The file from which --resume goes on. It has a line that identifies the program, a line with a
 * hash of the environment, and then the name and the record of each finished trial.
 */
#ifndef CUFAULT_HARNESS_CAMPAIGN_CHECKPOINT_H
#define CUFAULT_HARNESS_CAMPAIGN_CHECKPOINT_H

#include "harness/report/multi_run_report.h"

struct checkpoint {
    int file; /* It is -1 for a campaign that keeps none. */
    const char *path, *identity;
};

/* Opens the file, and leaves its contents as they are. The caller closes it. */
bool checkpoint_open(struct checkpoint *checkpoint, const char *prefix, struct error *error);

/*
 * Starts the file over, unless `resumed` is given and the program has not changed. In that case it
 * gives that report's finished trials their records.
 */
bool checkpoint_begin(struct checkpoint *checkpoint, const struct run *baseline,
                      struct multi_run_report *resumed, struct error *error);

bool checkpoint_add(const struct checkpoint *checkpoint, const struct trial *trial,
                    struct error *error);

/* Forgets every run. */
bool checkpoint_clear(const struct checkpoint *checkpoint, struct error *error);

#endif
