/* Checks caps against the cards, before anything is run. */
#ifndef CUFAULT_HARNESS_CAMPAIGN_CAPS_H
#define CUFAULT_HARNESS_CAMPAIGN_CAPS_H

#include "common/process/gpu_helper_protocol.h"
#include "harness/plan/plan.h"

/* Checks the cap with which a run starts. A cap of 0 bytes stands for none. */
bool caps_check_one(const struct cap *cap, const struct survey *survey, enum memory_mode mode,
                    struct error *error);

bool caps_check(const struct memory_limits *memory, const struct survey *survey,
                struct error *error);

/* Measures the cards that the plan's program will see, for a percentage written at `place`. */
bool caps_measure_total(const struct plan *plan, const char *place, uint64_t *total,
                        struct error *error);

/* Finds that total in a survey. One cap holds for every card, so their totals have to agree. */
bool caps_common_total(const struct survey *survey, const char *place, uint64_t *total,
                       struct error *error);

#endif
