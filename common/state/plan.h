/* The part of a plan that the injector applies, as it lies in the run file. */
#ifndef CUFAULT_COMMON_STATE_PLAN_H
#define CUFAULT_COMMON_STATE_PLAN_H

#include <stdbool.h>
#include <stdint.h>

#include "common/calls/calls.h"

#define FOREVER UINT64_MAX

enum {
    MAX_RULES = 256,
    MAX_SPANS = 4096,
    MAX_CHANGES = 64,
    MAX_NAME = 64, /* of a mark or a process, with its terminator */
    ANY_DEVICE = -1,
};

/* Occurrences `first` to `last`, counted from 1. `last` may be FOREVER. */
struct span {
    uint64_t first, last;
};

struct rule_set {
    uint64_t words[MAX_RULES / 64];
};

static inline void rule_set_add(struct rule_set *set, uint32_t rule)
{
    set->words[rule / 64] |= UINT64_C(1) << (rule % 64);
}

static inline bool rule_set_has(const struct rule_set *set, uint32_t rule)
{
    return (set->words[rule / 64] >> (rule % 64)) & 1;
}

static inline bool rule_set_is_empty(const struct rule_set *set)
{
    uint64_t any = 0;

    for (int i = 0; i < MAX_RULES / 64; i++)
        any |= set->words[i];
    return !any;
}

enum event_type {
    EVENT_NONE,
    EVENT_MARK,
    EVENT_CALL,
    EVENT_FAULT,
    EVENT_TIME,
    EVENT_READY, /* the harness has seen that the server is */
};

struct plan_event {
    enum event_type type;
    uint32_t rule;
    uint64_t nanoseconds;
    uint64_t nth; /* Which mark, call or fault of a process is meant. 0 also means the first. */
    struct call_set calls;
    char mark[MAX_NAME];
};

enum capture_filter {
    CAPTURE_EITHER,
    CAPTURE_DURING,
    CAPTURE_OUTSIDE,
};

/* The part of a rule that varies from call to call. The harness matches the rest once per site. */
struct state_rule {
    uint64_t min_size, max_size;
    int32_t device;
    int32_t status; /* 0 for each call's own default */
    uint64_t delay; /* The nanoseconds for which it holds a call and fails none, FOREVER, or 0. */
    enum capture_filter capturing;
    bool starts_shortage; /* After its fault, the process gets no more memory than it held then. */
    bool loses_device;    /* After its fault, the card is gone for the whole run. */
    struct plan_event after, until;
    double probability;              /* used when there are no spans */
    uint32_t first_span, span_count; /* ascending and disjoint */
};

enum delay_type {
    DELAY_NONE,
    DELAY_TIME,
    DELAY_SYNC,
    DELAY_ALLOCS,
};

struct cap_change {
    struct plan_event after;
    uint64_t cap;
};

struct memory_plan {
    uint64_t cap, pinned_cap; /* 0 for none */
    bool counted;             /* the injector refuses what goes over `cap` */
    bool occupied;            /* the GPU helper takes the rest of each card */
    enum delay_type delay_type;
    uint64_t delay; /* in nanoseconds, synchronisations or attempts to allocate */
    uint32_t change_count;
    struct cap_change changes[MAX_CHANGES];
};

struct state_plan {
    uint64_t seed;
    /*
     * In a run with no fault that is to show which values depend on the time or on the free memory:
     * each allocation waits this many nanoseconds, and the card is said to be a little smaller.
     */
    uint64_t disturbance;
    bool loses_device;     /* Some rule does. */
    uint64_t longest_hold; /* Even a hold for ever ends after this, which is past the timeout. */
    uint64_t extra_hold;   /* This is added to each delay that has an end. */
    uint64_t reprieve;     /* A dismissal waits until no call has failed for this long. */
    bool holds_host;  /* A delay makes the call itself wait, so that nothing can overtake it. */
    bool keeps_order; /* A call waits for its work, unless that is held. This needs the log. */
    bool logs_operations;
    bool no_cache; /* The frameworks' pools have been told to keep nothing. */
    struct memory_plan memory;
    struct plan_event iteration;
    struct call_set selected; /* The calls that some rule names. */
    struct call_set awaited;  /* The calls that some `after`, `until` or iteration waits for. */
    uint32_t rule_count;
    struct state_rule rules[MAX_RULES];
    struct span spans[MAX_SPANS];
};

#endif
