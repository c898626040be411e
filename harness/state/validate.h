/* Finds out whether the program has written over its run state, cut it short or removed it. */
#ifndef CUFAULT_HARNESS_STATE_VALIDATE_H
#define CUFAULT_HARNESS_STATE_VALIDATE_H

#include "harness/state/state.h"

/* Starts zeroed. */
struct validation_timer {
    uint64_t next_at, interval;
};

/* Looks at all of it. Unless the run is over, it skips what a process may be in the middle of. */
bool validate_state(const struct state *state, bool is_over, struct error *error);

/* For each turn of a run's loop. It looks now and then, as damage can make the program hang. */
bool validate_when_due(struct validation_timer *timer, const struct state *state,
                       struct error *error);

/* False, to be returned. */
bool fail_on_damaged_run_file(struct error *error);
bool fail_on_damaged_journal(struct error *error);

#endif
