/* `cufault squeeze` */
#include "harness/campaign/squeeze.h"

#include "harness/cli/commands.h"
#include "harness/cli/options.h"
#include "harness/util/files.h"

static const struct syntax syntax = {
    "cufault squeeze [PLAN] [--from SIZE] [--to SIZE] [--step SIZE] [OPTIONS] -- COMMAND...",
    "--from --to --step"};

static bool read_descent(const struct options *options, const struct plan *plan,
                         struct descent *descent, struct error *error)
{
    struct field given = {"options", options->settings, error};
    struct cap step = {0};

    *descent = (struct descent){.from = plan->memory.cap};
    if (!read_cap(field_of(given, "from"), &descent->from) ||
        !read_cap(field_of(given, "to"), &descent->to) || !read_cap(field_of(given, "step"), &step))
        return false;
    descent->step = step.bytes;
    if (descent->from.bytes && descent->to.bytes > descent->from.bytes)
        return FAIL(error, EXIT_USAGE, "the caps fall, so --to (%s) cannot be above the first (%s)",
                    format_size(descent->to.bytes), format_size(descent->from.bytes));
    if (!descent->from.bytes && !plan->has_baseline)
        return FAIL(error, EXIT_USAGE, "with no baseline to measure, squeeze needs --from");
    return !plan->memory.changes.count ||
           FAIL_AT(error, plan->memory.changes.items[0].node->place,
                   "squeeze sets the cap itself, so its plan cannot have 'changes'");
}

bool command_squeeze(const struct command_line *line, enum exit_status *status, struct error *error)
{
    struct options options;
    struct plan plan;
    struct descent descent;
    struct squeeze squeeze;

    if (!options_parse(line->words, &syntax, &options, error) ||
        !options_load_plan(&options, &plan, error) ||
        !read_descent(&options, &plan, &descent, error))
        return false;
    plan_allow_clean_errors(&plan);

    struct campaign campaign = {line->self, options.command, &plan, options.out, false};
    if (!campaign_squeeze(&campaign, descent, &squeeze, error))
        return false;
    *status = result_exit_status(reports_overview(&squeeze.reports).result);

    bool written =
        !options.json || write_file(options.json, report_json(&squeeze.reports, &squeeze), error);
    squeeze_print(&squeeze, stdout);
    return written;
}
