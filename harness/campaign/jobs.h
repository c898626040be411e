/* Decides how many runs fit on the host and the cards at once, and on which card each goes. */
#ifndef CUFAULT_HARNESS_CAMPAIGN_JOBS_H
#define CUFAULT_HARNESS_CAMPAIGN_JOBS_H

#include "common/process/gpu_helper_protocol.h"
#include "harness/campaign/machine.h"
#include "harness/plan/plan.h"
#include "harness/verdict/run.h"

struct jobs {
    text_list devices; /* Each job's CUDA_VISIBLE_DEVICES, or NULL to leave that alone. */
    const char *limit; /* Why there are fewer than were wanted, or NULL. */
    unsigned cards;
};

/*
 * Returns how many runs `--jobs auto` may want, before the cards are considered. `usage` is the
 * baseline's, and `runs` is the number of runs to come.
 */
unsigned jobs_for_host(struct machine machine, struct host_usage usage, const struct plan *plan,
                       const struct run *baseline, uint64_t runs);

/* `visible` is the user's CUDA_VISIBLE_DEVICES, or NULL. There is always at least one job. */
struct jobs jobs_choose(unsigned wanted, const struct plan *plan, const struct run *baseline,
                        const struct survey *survey, const char *visible);

struct jobs jobs_just_one(const char *limit);

#endif
