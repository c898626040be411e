/*
 * Gives every run the same standard input. A file is rewound. A pipe or a terminal is relayed as
 * the program reads it, and what went through is kept for the next run.
 */
#ifndef CUFAULT_HARNESS_PROCESS_INPUT_H
#define CUFAULT_HARNESS_PROCESS_INPUT_H

#include <poll.h>
#include <sys/types.h>

#include "harness/util/error.h"

struct input {
    bool relayed, withheld, is_sealed;
    off_t start; /* If the input is a file, runs start at this offset. Otherwise it is -1. */

    int spool; /* This file holds what was read so far, from the offset `dropped` on. */
    off_t received, dropped;
    bool exhausted;
    bool broken; /* The spool cannot be written at all. */

    /* These are about the current run. */
    int pipe;
    off_t sent;
};

bool input_open(struct input *input, struct error *error);

/* Leaves a pipe or a terminal to somebody else. The runs then get no input. */
void input_withhold(struct input *input);

/* Later runs get what was read so far and then the end, so that several can go on at once. */
void input_seal(struct input *input);

/*
 * Sets `*stream` to a descriptor for the program, which the caller closes. Of relayed input, a
 * forked run skips what its fork server has consumed.
 */
bool input_begin_run(struct input *input, off_t skipped, int *stream, struct error *error);
off_t input_consumed(const struct input *input, int stream);
void input_end_run(struct input *input);

/* Says what to wait for before input_relay(). The descriptor is -1 if there is nothing to do. */
struct pollfd input_wanted(const struct input *input);
void input_relay(struct input *input);

/* True if a run that starts now would not get the input from its beginning. */
bool input_is_lost(const struct input *input);

/*
 * Sets `*path` to a file with the same input, which may be a copy under `prefix`. It is NULL if
 * there was no input.
 */
bool input_save(const struct input *input, const char *prefix, const char **path,
                struct error *error);

#endif
