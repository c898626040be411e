/* A plan's `memory` and `frees`. */
#ifndef CUFAULT_HARNESS_PLAN_MEMORY_H
#define CUFAULT_HARNESS_PLAN_MEMORY_H

#include "harness/plan/rule.h"

enum memory_mode {
    MODE_COUNT,
    MODE_OCCUPY,
};

extern const char *const memory_mode_names[];

struct cap {
    uint64_t bytes;    /* 0 for none, and for a percentage until the cards have been measured */
    const char *place; /* for the errors that only the card reveals */
};

struct change {
    const struct node *node;
    struct event after;
    struct cap cap;
};

struct memory {
    struct cap cap, pinned_cap;
    enum memory_mode mode;
    LIST(struct change) changes;
    enum delay_type delay_type;
    uint64_t delay;
};

/* A size, or a percentage of the card. */
bool read_cap(struct field field, struct cap *cap);
bool cap_is_given(const struct cap *cap);

/* 50 for a node that says 50%. 0 for any other node, and for NULL. */
double cap_percentage(const struct node *node);

/* `rules` gives the ids for fault:ID. */
bool read_memory(struct field field, const rule_list *rules, struct memory *memory);
bool read_frees(struct field field, struct memory *memory);

bool memory_caps_devices(const struct memory *memory);

/* True if there is any cap or delay. */
bool memory_is_limited(const struct memory *memory);

/* "for 50 ms" */
const char *memory_delay_text(const struct memory *memory);

/* Each process has a simulated card of its own, which no tenant can fill: there the cap is counted.
 */
void memory_compile(const struct memory *memory, bool card_is_real, struct memory_plan *compiled);

#endif
