/*
 * The streams and events that are behind a hold, by an event or by the default stream. The harness
 * works that out from the log after the run, but a call must know it before it waits for its work.
 */
#ifndef CUFAULT_INJECT_RULES_FOLLOWERS_H
#define CUFAULT_INJECT_RULES_FOLLOWERS_H

#include "common/state/journal.h"

enum {
    MOST_FOLLOWERS = 64 /* A call that is behind any further one finds that out by waiting. */
};

struct following_stream {
    uint64_t id, context;
    unsigned flags; /* This is OPERATION_ON_LEGACY, OPERATION_ON_BLOCKING or 0. */
};

struct followers {
    struct following_stream streams[MOST_FOLLOWERS];
    uint64_t events[MOST_FOLLOWERS];
    size_t stream_count, event_count;
};

/* Counts the operation's stream as behind the hold. `followers` starts zeroed. */
void followers_add(struct followers *followers, const struct operation_record *operation);

/* Takes in the process's next operation, and returns true if that is behind the hold. */
bool followers_note(struct followers *followers, const struct operation_record *operation);

#endif
