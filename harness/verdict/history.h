/* Reads timelines, and adds up those of a run's processes. */
#ifndef CUFAULT_HARNESS_VERDICT_HISTORY_H
#define CUFAULT_HARNESS_VERDICT_HISTORY_H

#include <stdbool.h>

#include "common/state/timeline.h"
#include "harness/util/memory.h"

typedef LIST(struct level) level_list;

struct history_entry {
    struct level change; /* The change from the level before it in the same process. */
    uint64_t faults;
    size_t order;
    bool is_end;
};

/* It starts zeroed. */
struct history {
    LIST(struct history_entry) entries;
};

/*
 * Returns the levels that the timeline has kept, in the order of time. It is safe for a timeline
 * that the program has overwritten.
 */
level_list timeline_levels(const struct timeline *timeline);

/* `ended_at` is when the process gave everything back by ending, or 0. */
void history_add(struct history *history, const struct timeline *timeline, uint64_t ended_at);

const struct timeline *history_sum(struct history *history);

#endif
