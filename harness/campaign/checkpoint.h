/*
 * The file from which --resume goes on. It has a line that identifies the program, a line with a
 * hash of the environment, and then the name and the record of each finished trial.
 */
#ifndef CUFAULT_HARNESS_CAMPAIGN_CHECKPOINT_H
#define CUFAULT_HARNESS_CAMPAIGN_CHECKPOINT_H

#include "harness/util/error.h"
#include "harness/util/table.h"
#include "harness/verdict/run.h"

struct checkpoint {
    int file; /* It is -1 for a campaign that keeps none. */
    const char *path, *identity;
    bool environment_differs; /* The saved runs had another. A new shell is enough for that. */
};

/* Opens the file, and leaves its contents as they are. */
bool checkpoint_open(struct checkpoint *checkpoint, const char *prefix, struct error *error);
void checkpoint_close(struct checkpoint *checkpoint);

/*
 * Starts the file over, unless `saved` is given and the program has not changed. In that case it
 * fills `saved` with the records of the finished trials, by their names.
 */
bool checkpoint_begin(struct checkpoint *checkpoint, const struct run *baseline,
                      struct table *saved, struct error *error);

bool checkpoint_add(const struct checkpoint *checkpoint, const char *name, const char *record,
                    struct error *error);

/* Forgets every run. */
bool checkpoint_clear(const struct checkpoint *checkpoint, struct error *error);

#endif
