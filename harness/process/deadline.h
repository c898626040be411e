/* Tells when a run has gone on for too long, and whether it was still failing calls then. */
#ifndef CUFAULT_HARNESS_PROCESS_DEADLINE_H
#define CUFAULT_HARNESS_PROCESS_DEADLINE_H

#include "harness/state/site_resolver.h"

struct deadline {
    uint64_t timeout; /* It is 0 for none. */
    /* This one is for a run that keeps failing calls. With 0, there is none. */
    uint64_t loop_timeout;

    uint64_t started_at, last_turn, time_stalled;
    /* The fault clock is sampled each time that the run's age doubles. */
    uint64_t sampled_at, samples[2];
};

/* The caller sets the first two members. */
void deadline_start(struct deadline *deadline);

/* Call this on each turn of the main loop. Once it returns true, `run` says why. */
bool deadline_has_passed(struct deadline *deadline, const struct site_resolver *resolver,
                         struct run *run);

/* Call this instead on a turn whose time does not count against the program. */
void deadline_pause(struct deadline *deadline);

#endif
