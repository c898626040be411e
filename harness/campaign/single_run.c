/* The campaign of `cufault run`. */
#include "harness/campaign/campaigns.h"
#include "harness/campaign/caps.h"
#include "harness/campaign/faulted_run.h"

static bool run_plan(struct runner *runner, struct report *report, struct error *error)
{
    const struct plan *plan = runner->campaign->plan;

    if (!caps_check(&plan->memory, &runner->gpu_helper.survey, error) ||
        !runner_baseline(runner, error))
        return false;

    const struct report *rejection = runner_reject(runner, runner->baseline);
    if (rejection) {
        *report = *rejection;
        return true;
    }
    if (plan->path && !runner->campaign->quiet)
        fputs("cufault: faulted run\n", stderr);
    return faulted_run_try(runner, runner_job(runner, plan, plan->path ? "faulted" : "run"), NULL,
                           report, error);
}

bool campaign_run(const struct campaign *campaign, struct report *report, struct error *error)
{
    struct runner runner = {.campaign = campaign};
    bool done = runner_open(&runner, error) && run_plan(&runner, report, error);

    return runner_close(&runner, error) && done;
}
