/* `cufault sweep` and `cufault stress` */
#include "harness/campaign/targets.h"
#include "harness/cli/modes.h"

#define DEFAULT_CALLS "alloc,pinned,handle,map"

enum {
    DEFAULT_RUNS = 100,
    MAX_RUNS = 1000000,
};

static bool prepare_series(struct task *task, struct error *error)
{
    struct plan *plan = &task->plan;

    plan_allow_clean_errors(plan);
    plan->profile = false;
    FOR_EACH (warning, plan->warnings)
        fprintf(stderr, "%s\n", *warning);
    return task_check_cap(task, error) &&
           (plan->has_baseline ||
            FAIL(error, EXIT_USAGE, "this command cannot do without a baseline: %s",
                 task->mode->usage));
}

/*
 * A rule for the calls of --calls, or for the usual ones. A suite may list them. The option becomes
 * the rule's own list, so that a shard's identity has it in its usual spelling.
 */
static struct node *rule_for_calls(struct options *options)
{
    const struct node *given = node_get(options->settings, "calls");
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
        options->settings = node_with(options->settings, "calls", list);
    return node_with(NULL, "call", list);
}

static bool prepare_sweep(struct task *task, struct error *error)
{
    struct plan *plan = &task->plan;
    struct node *rules = node_new(NODE_LIST);
    bool keeps_rules = plan->rules.count && !options_has(&task->options, "calls");

    node_append(rules, rule_for_calls(&task->options));
    if (!prepare_series(task, error) || !targets_check_rules(plan, error) ||
        (!keeps_rules && !plan_set_rules(plan, rules, error)))
        return false;
    targets_watch_calls(plan);
    return true;
}

static bool perform_sweep(const struct task *task, const struct campaign *campaign,
                          struct document *document, struct error *error)
{
    struct sweep_options sweep = {task->series, options_has(&task->options, "all"),
                                  options_has(&task->options, "resume")};
    struct series_report report;

    if (!campaign_sweep(campaign, sweep, &report, error))
        return false;
    *document = series_document(&report);
    return true;
}

const struct mode mode_sweep = {"sweep",
                                "cufault sweep [PLAN] [OPTIONS] -- COMMAND...",
                                "cap calls all no-fork resume",
                                "shard no-baseline",
                                prepare_sweep,
                                perform_sweep};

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
    *adds_rule = !is_random || options_has(options, "calls");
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

    if (!prepare_series(task, error) ||
        !read_number(options_field(&task->options, "runs", error), 1, MAX_RUNS, &stress->runs) ||
        !read_duration(options_field(&task->options, "for", error), &stress->duration))
        return false;
    if (!stress->runs && !stress->duration)
        stress->runs = DEFAULT_RUNS;
    return choose_faults(&task->options, &task->plan, &stress->sets_rate, error);
}

static bool perform_stress(const struct task *task, const struct campaign *campaign,
                           struct document *document, struct error *error)
{
    struct stress_options stress = task->stress;
    struct series_report report;

    stress.series = task->series;
    if (!campaign_stress(campaign, stress, &report, error))
        return false;
    *document = series_document(&report);
    return true;
}

const struct mode mode_stress = {
    "stress",
    "cufault stress [PLAN] [--runs N] [--for DURATION] [OPTIONS] -- COMMAND...",
    "cap calls runs for no-fork",
    "shard no-baseline",
    prepare_stress,
    perform_stress};
