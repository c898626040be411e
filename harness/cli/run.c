/* `cufault run` */
#include "harness/campaign/single.h"
#include "harness/cli/commands.h"
#include "harness/cli/options.h"
#include "harness/process/debugger.h"
#include "harness/util/files.h"

static const struct syntax syntax = {"cufault run [PLAN] [OPTIONS] -- COMMAND...", "--cap --gdb"};

bool command_run(const struct command_line *line, enum exit_status *status, struct error *error)
{
    struct options options;
    struct plan plan;
    struct report report;

    if (!options_parse(line->words, &syntax, &options, error) ||
        !options_load_plan(&options, &plan, error))
        return false;
    if (!options.plan) {
        plan.profile = true;
        plan.has_baseline = plan.expect.same_output = false;
    }

    struct campaign campaign = {line->self, options.command, &plan, options.out,
                                options_has(&options, "gdb")};
    if (!options_check_cap(&plan, error) || (campaign.with_debugger && !debugger_check(error)))
        return false;
    if (!campaign_run(&campaign, &report, error))
        return false;

    report_list reports = {0};
    PUSH(reports, &report);
    *status = result_exit_status(report.verdict.result);

    /* The file first: printing ends the harness if its reader has gone. */
    bool written = !options.json || write_file(options.json, report_json(&reports, NULL), error);
    report_print(&report, stdout);
    return written;
}
