/* Finds out whether the program has written over its run state, cut it short or removed it. */
#ifndef CUFAULT_HARNESS_STATE_AUDIT_H
#define CUFAULT_HARNESS_STATE_AUDIT_H

#include "harness/state/state.h"

/* Starts zeroed. */
struct audits {
    uint64_t next_at, interval;
};

/* Looks at all of it. Unless the run is over, it skips what a process may be in the middle of. */
bool audit_state(const struct state *state, bool is_over, struct error *error);

/* For each turn of a run's loop. It looks now and then, as damage can make the program hang. */
bool audit_when_due(struct audits *audits, const struct state *state, struct error *error);

/* False, to be returned. */
bool audit_blame_run_file(struct error *error);
bool audit_blame_journal(struct error *error);

#endif
