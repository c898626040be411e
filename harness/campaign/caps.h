/* Checks caps against the cards, before anything is run. */
#ifndef CUFAULT_HARNESS_CAMPAIGN_CAPS_H
#define CUFAULT_HARNESS_CAMPAIGN_CAPS_H

#include "common/process/tenant.h"
#include "harness/plan/memory.h"

/* For the cap with which a run starts. One of 0 bytes stands for none. */
bool caps_check_one(const struct cap *cap, const struct survey *survey, enum memory_mode mode,
                    struct error *error);

bool caps_check(const struct memory *memory, const struct survey *survey, struct error *error);

#endif
