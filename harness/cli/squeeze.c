/* `cufault squeeze` */
#include "harness/cli/modes.h"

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
    if (!cap_is_given(&descent->from) && !plan->has_baseline)
        return FAIL(error, EXIT_USAGE, "with no baseline to measure, squeeze needs --from");
    return !plan->memory.changes.count ||
           FAIL_AT(error, plan->memory.changes.items[0].node->place,
                   "squeeze sets the cap itself, so its plan cannot have 'changes'");
}

static bool prepare(struct task *task, struct error *error)
{
    plan_allow_clean_errors(&task->plan);
    return read_descent(&task->options, &task->plan, &(struct descent){0}, error);
}

static bool perform(const struct task *task, const struct campaign *campaign,
                    struct document *document, struct error *error)
{
    struct descent descent;
    struct squeeze squeeze;

    /* It is read again, because percentages have become sizes since it was checked. */
    if (!read_descent(&task->options, &task->plan, &descent, error) ||
        !campaign_squeeze(campaign, descent, &squeeze, error))
        return false;
    *document = squeeze_document(&squeeze);
    return true;
}

const struct mode mode_squeeze = {
    "squeeze",
    "cufault squeeze [PLAN] [--from SIZE] [--to SIZE] [--step SIZE] [OPTIONS] -- COMMAND...",
    "from to step no-baseline",
    "",
    prepare,
    perform};
