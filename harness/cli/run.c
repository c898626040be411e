/* `cufault run` */
#include "harness/campaign/single.h"
#include "harness/cli/modes.h"
#include "harness/process/debugger.h"

static bool prepare(struct task *task, struct error *error)
{
    struct plan *plan = &task->plan;

    if (!plan->path) {
        plan->profile = true;
        plan->has_baseline = plan->expect.same_output = false;
    }
    return task_check_cap(task, error) &&
           (!options_has(&task->options, "gdb") || debugger_check(error));
}

static bool perform(const struct task *task, const struct campaign *campaign,
                    struct document *document, struct error *error)
{
    struct report report;

    (void)task;
    if (!campaign_run(campaign, &report, error))
        return false;
    *document = report_document(&report);
    return true;
}

const struct mode mode_run = {
    "run",  "cufault run [PLAN] [OPTIONS] -- COMMAND...", "cap no-baseline", "gdb", prepare,
    perform};
