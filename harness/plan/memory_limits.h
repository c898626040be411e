/* A plan's `memory` and `frees`. */
#ifndef CUFAULT_HARNESS_PLAN_MEMORY_LIMITS_H
#define CUFAULT_HARNESS_PLAN_MEMORY_LIMITS_H

#include "harness/plan/rule.h"

enum memory_mode {
    MODE_COUNT,
    MODE_OCCUPY,
};

struct cap {
    uint64_t bytes;    /* 0 for none, and for a percentage until the cards have been measured */
    const char *place; /* where it was given, since it may turn out not to suit the card */
};

/* An entry of `changes`. */
struct later_cap {
    const struct node *node;
    struct event after;
    struct cap cap;
};

struct memory_limits {
    struct cap cap, pinned_cap;
    enum memory_mode mode;
    LIST(struct later_cap) changes;
    enum delay_type delay_type;
    uint64_t delay;
};

/* Reads a size, or a percentage of the card. */
bool read_cap(struct field field, struct cap *cap);
bool cap_is_given(const struct cap *cap);

/* Returns 50 for a node that says 50%, and 0 for NULL or a node that is no percentage. */
double cap_percentage(const struct node *node);

/* `rules` gives the ids for fault:ID. */
bool read_memory(struct field field, const rule_list *rules, struct memory_limits *memory);
bool read_frees(struct field field, struct memory_limits *memory);

bool memory_caps_devices(const struct memory_limits *memory);

/* True if there is any cap or delay. */
bool memory_is_limited(const struct memory_limits *memory);

#endif
