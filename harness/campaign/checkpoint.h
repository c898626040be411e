/* The file from which --resume goes on: lines for the program and its environment, then one for
 * each run.
 */
#ifndef CUFAULT_HARNESS_CAMPAIGN_CHECKPOINT_H
#define CUFAULT_HARNESS_CAMPAIGN_CHECKPOINT_H

#include "harness/util/error.h"
#include "harness/util/table.h"
#include "harness/verdict/run.h"

struct checkpoint {
    int file; /* -1 for a campaign that keeps none */
    const char *path, *identity;
    bool
        environment_differs; /* from that of the saved runs; a new shell or CI job changes it too */
};

/* What it holds is kept for now. */
bool checkpoint_open(struct checkpoint *checkpoint, const char *prefix, struct error *error);
void checkpoint_close(struct checkpoint *checkpoint);

/*
 * Starts the file over, unless `saved` is given and the program is as it was. That then maps the
 * names of finished runs to their summaries.
 */
bool checkpoint_begin(struct checkpoint *checkpoint, const struct run *baseline,
                      struct table *saved, struct error *error);

bool checkpoint_add(const struct checkpoint *checkpoint, const char *name, const char *record,
                    struct error *error);

/* Forgets every run. */
bool checkpoint_clear(const struct checkpoint *checkpoint, struct error *error);

#endif
