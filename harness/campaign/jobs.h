/* Decides how many runs fit on the cards at once, and on which card each goes. */
#ifndef CUFAULT_HARNESS_CAMPAIGN_JOBS_H
#define CUFAULT_HARNESS_CAMPAIGN_JOBS_H

#include "common/process/gpu_helper_protocol.h"
#include "harness/plan/plan.h"
#include "harness/verdict/run.h"

struct jobs {
    text_list devices; /* Each job's CUDA_VISIBLE_DEVICES, or NULL to leave that alone. */
    const char *limit; /* Why there are fewer than were wanted, or NULL. */
    unsigned cards;
};

/* `visible` is the user's CUDA_VISIBLE_DEVICES, or NULL. There is always at least one job. */
struct jobs jobs_choose(unsigned wanted, const struct plan *plan, const struct run *baseline,
                        const struct survey *survey, const char *visible);

struct jobs jobs_just_one(const char *limit);

#endif
