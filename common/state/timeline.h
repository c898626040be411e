/*
 * Device memory over time, in a fixed space. Each slot stands for a number of changes, and keeps
 * the lowest and the highest of them. When the slots run out, neighbours are merged, so no peak is
 * lost.
 */
#ifndef CUFAULT_COMMON_STATE_TIMELINE_H
#define CUFAULT_COMMON_STATE_TIMELINE_H

#include <stdint.h>

enum {
    TIMELINE_SLOTS = 128
};

/* Over all devices. */
struct level {
    uint64_t at; /* CLOCK_MONOTONIC, in nanoseconds */
    uint64_t in_use, cached;
    uint64_t overhead; /* what else a cap counts: contexts, graphs and rounding */
};

struct timeline_slot {
    struct level low, high;
    uint64_t faults, first_fault_at;
};

/* Starts zeroed. */
struct timeline {
    uint32_t count;
    uint32_t merges; /* a slot stands for 2 to this power of entries */
    uint64_t room;   /* The number of entries that the last slot can still take. */
    struct level last;
    struct timeline_slot slots[TIMELINE_SLOTS];
};

uint64_t level_total(const struct level *level);

/* Entries come in the order of their times. A level that is like the last one is left out. */
void timeline_add_level(struct timeline *timeline, struct level level);
void timeline_add_faults(struct timeline *timeline, uint64_t at, uint64_t count);

#endif
