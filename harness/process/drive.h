/* Runs a server's `drive` command: without the injector, and under a keeper of its own. */
#ifndef CUFAULT_HARNESS_PROCESS_DRIVE_H
#define CUFAULT_HARNESS_PROCESS_DRIVE_H

#include "harness/process/capture.h"
#include "harness/process/keeper.h"

struct drive {
    const char *program;
    struct state state; /* which only its keeper uses */
    struct keeper keeper;
    struct capture captures[2];
    struct output outputs[2];
    struct ending ending;
    bool has_ended;
};

#define NO_DRIVE ((struct drive){.keeper.socket = -1, .captures = {CAPTURE_CLOSED, CAPTURE_CLOSED}})

/* `variables` are added to its environment. Whatever happens next, end with drive_close(). */
bool drive_start(struct drive *drive, const struct plan *plan, const text_list *variables,
                 bool quiet, struct error *error);

/* Takes what it has printed, and notices its end. It does not wait. */
bool drive_follow(struct drive *drive, struct error *error);

/* Kills whatever is left of it. Its outputs stay. */
void drive_dismiss(struct drive *drive);

/* The same, and they go too. */
void drive_close(struct drive *drive);

#endif
