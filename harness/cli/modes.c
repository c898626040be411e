/*
 * What `run`, `sweep`, `stress` and `squeeze` make of their options, and which campaign each
 * starts.
 */
#include "harness/cli/task.h"
#include "harness/process/debugger.h"

enum {
    DEFAULT_RUNS = 100,
    MAX_RUNS = 1000000,
};

/* This is for the modes that do not set a cap themselves. */
static bool check_cap(const struct plan *plan, struct error *error)
{
    return plan->memory.mode != MODE_OCCUPY || cap_is_given(&plan->memory.cap) ||
           FAIL_AT(error, node_get(plan->node, "memory")->place,
                   "'mode: occupy' needs a 'cap' beside it, or --cap");
}

static bool prepare_run(struct task *task, struct error *error)
{
    struct plan *plan = &task->plan;

    if (!plan->path) {
        plan->profile = true;
        plan->has_baseline = plan->expect.same_output = false;
    }
    return check_cap(plan, error) &&
           (!options_has(&task->options, OPTION_GDB) || debugger_check(error));
}

static bool perform_run(const struct task *task, const struct campaign *campaign,
                        struct document *document, struct error *error)
{
    struct report report;

    (void)task;
    if (!campaign_run(campaign, &report, error))
        return false;
    *document = report_document(&report);
    return true;
}

static bool prepare_multi_run(struct task *task, struct error *error)
{
    struct plan *plan = &task->plan;

    plan_allow_clean_errors(plan);
    plan->profile = false;
    FOR_EACH (warning, plan->warnings)
        fprintf(stderr, "%s\n", *warning);
    return check_cap(plan, error) &&
           (plan->has_baseline ||
            FAIL(error, EXIT_USAGE, "this command cannot do without a baseline: %s",
                 usage_of(&syntaxes[task->mode])));
}

/*
 * Makes a rule for the calls that --calls names, or for the default ones. A suite may give them as
 * a list. The option then shares the rule's list, which reading the rule will respell, so that
 * `alloc` and `ALLOC` give a shard the same identity.
 */
static struct node *rule_for_calls(struct options *options)
{
    const struct node *given = options->values[OPTION_CALLS];
    text_list names = split(given && given->text ? given->text : DEFAULT_CALLS, ',');
    struct node *list = node_new(NODE_LIST);

    list->place = given ? given->place : "cufault: --calls";
    FOR_EACH (name, names) {
        struct node *item = node_scalar(*name + strspn(*name, " "));

        item->place = list->place;
        node_append(list, item);
    }
    if (given && given->type != NODE_SCALAR)
        return node_with(NULL, "call", given);
    if (given)
        options->values[OPTION_CALLS] = list;
    return node_with(NULL, "call", list);
}

static bool prepare_sweep(struct task *task, struct error *error)
{
    struct plan *plan = &task->plan;
    struct node *rules = node_new(NODE_LIST);
    bool keeps_rules = plan->rules.count && !options_has(&task->options, OPTION_CALLS);

    node_append(rules, rule_for_calls(&task->options));
    if (!prepare_multi_run(task, error) || !sweep_check_rules(plan, error) ||
        (!keeps_rules && !plan_set_rules(plan, rules, error)))
        return false;
    sweep_watch_calls(plan);
    return true;
}

static bool perform_sweep(const struct task *task, const struct campaign *campaign,
                          struct document *document, struct error *error)
{
    struct sweep_options sweep = {task->multi_run, options_has(&task->options, OPTION_ALL),
                                  options_has(&task->options, OPTION_RESUME)};

    return campaign_sweep(campaign, sweep, document, error);
}

/* A plan with no random rule gets one. */
static bool choose_faults(struct options *options, struct plan *plan, bool *adds_rule,
                          struct error *error)
{
    struct node *rules = node_new(NODE_LIST);
    bool is_random = false;

    FOR_EACH (rule, plan->rules) {
        is_random |= !rule->spans.count;
        node_append(rules, rule->node);
    }
    *adds_rule = !is_random || options_has(options, OPTION_CALLS);
    if (*adds_rule)
        node_append(rules, rule_for_calls(options));
    if (!plan_set_rules(plan, rules, error))
        return false;
    /* A shrunk run has fewer rules, and must still see the same sites. */
    FOR_EACH (rule, plan->rules) {
        struct call_set rows = selector_rows(&rule->selector);
        call_set_add_all(&plan->watched, &rows);
    }
    return true;
}

static bool prepare_stress(struct task *task, struct error *error)
{
    struct stress_options *stress = &task->stress;

    if (!prepare_multi_run(task, error) ||
        !read_number(options_field(&task->options, OPTION_RUNS, error), 1, MAX_RUNS,
                     &stress->runs) ||
        !read_duration(options_field(&task->options, OPTION_FOR, error), &stress->duration))
        return false;
    if (!stress->runs && !stress->duration)
        stress->runs = DEFAULT_RUNS;
    return choose_faults(&task->options, &task->plan, &stress->sets_rate, error);
}

static bool perform_stress(const struct task *task, const struct campaign *campaign,
                           struct document *document, struct error *error)
{
    struct stress_options stress = task->stress;

    stress.multi_run = task->multi_run;
    return campaign_stress(campaign, stress, document, error);
}

static bool read_squeeze_options(const struct options *options, const struct plan *plan,
                                 struct squeeze_options *caps, struct error *error)
{
    struct cap step = {0};

    *caps = (struct squeeze_options){.from = plan->memory.cap};
    if (!read_cap(options_field(options, OPTION_FROM, error), &caps->from) ||
        !read_cap(options_field(options, OPTION_TO, error), &caps->to) ||
        !read_cap(options_field(options, OPTION_STEP, error), &step))
        return false;
    caps->step = step.bytes;
    if (caps->from.bytes && caps->to.bytes > caps->from.bytes)
        return FAIL(error, EXIT_USAGE, "the caps fall, so --to (%s) cannot be above the first (%s)",
                    format_size(caps->to.bytes), format_size(caps->from.bytes));
    if (!cap_is_given(&caps->from) && !plan->has_baseline)
        return FAIL(error, EXIT_USAGE, "with no baseline to measure, squeeze needs --from");
    return !plan->memory.changes.count ||
           FAIL_AT(error, plan->memory.changes.items[0].node->place,
                   "squeeze sets the cap itself, so its plan cannot have 'changes'");
}

static bool prepare_squeeze(struct task *task, struct error *error)
{
    plan_allow_clean_errors(&task->plan);
    return read_squeeze_options(&task->options, &task->plan, &(struct squeeze_options){0}, error);
}

static bool perform_squeeze(const struct task *task, const struct campaign *campaign,
                            struct document *document, struct error *error)
{
    struct squeeze_options caps;

    /* The caps are read again, because percentages have become sizes since they were checked. */
    return read_squeeze_options(&task->options, &task->plan, &caps, error) &&
           campaign_squeeze(campaign, caps, document, error);
}

const struct mode modes[MODE_COMMAND_COUNT] = {
    [COMMAND_RUN] = {prepare_run, perform_run},
    [COMMAND_SWEEP] = {prepare_sweep, perform_sweep},
    [COMMAND_STRESS] = {prepare_stress, perform_stress},
    [COMMAND_SQUEEZE] = {prepare_squeeze, perform_squeeze},
};
