/* Tells when a run has gone on for too long, and whether it was still failing calls then. */
#ifndef CUFAULT_HARNESS_PROCESS_DEADLINE_H
#define CUFAULT_HARNESS_PROCESS_DEADLINE_H

#include "harness/state/site_resolver.h"

struct deadline {
    uint64_t timeout;      /* 0 for none */
    uint64_t loop_timeout; /* for a run that keeps failing calls; 0 for the same */

    uint64_t started_at, last_turn, time_stalled;
    uint64_t sampled_at, samples[2]; /* of the fault clock, each time that the run's age doubles */
};

/* The caller sets the first two members. */
void deadline_start(struct deadline *deadline);

/* Call it on each turn of the main loop. Once it is true, `run` says why. */
bool deadline_has_passed(struct deadline *deadline, const struct site_resolver *resolver,
                         struct run *run);

/* In place of that, on a turn that is not the program's time. */
void deadline_pause(struct deadline *deadline);

#endif
