/* `cufault sweep` and `cufault stress` */
#include <string.h>

#include "harness/campaign/stress.h"
#include "harness/campaign/sweep.h"
#include "harness/campaign/targets.h"
#include "harness/cli/commands.h"
#include "harness/cli/options.h"
#include "harness/process/signals.h"
#include "harness/util/files.h"

#define DEFAULT_CALLS "alloc,pinned,handle,map"

enum {
    DEFAULT_RUNS = 100,
    MAX_RUNS = 1000000,
};

static const struct syntax sweep_syntax = {"cufault sweep [PLAN] [OPTIONS] -- COMMAND...",
                                           "--cap --calls --all --resume --no-fork"};
static const struct syntax stress_syntax = {
    "cufault stress [PLAN] [--runs N] [--for DURATION] [OPTIONS] -- COMMAND...",
    "--cap --calls --runs --for --no-fork"};

static bool read_command(const struct command_line *line, const struct syntax *syntax,
                         struct options *options, struct plan *plan, struct error *error)
{
    if (!options_parse(line->words, syntax, options, error) ||
        !options_load_plan(options, plan, error) || !options_check_cap(plan, error))
        return false;
    plan_allow_clean_errors(plan);
    plan->profile = false;
    FOR_EACH (warning, plan->warnings)
        fprintf(stderr, "%s\n", *warning);
    return plan->has_baseline ||
           FAIL(error, EXIT_USAGE, "this command cannot do without a baseline: %s", syntax->usage);
}

/* A rule for the calls of --calls, or for the usual ones. */
static struct node *rule_for_calls(const struct options *options)
{
    const struct node *given = node_get(options->settings, "calls");
    text_list names = split(given ? given->text : DEFAULT_CALLS, ',');
    struct node *list = node_new(NODE_LIST);

    list->place = "cufault: --calls";
    FOR_EACH (name, names) {
        struct node *item = node_scalar(*name + strspn(*name, " "));

        item->place = list->place;
        node_append(list, item);
    }
    return node_with(NULL, "call", list);
}

static struct series_options series_options_of(const struct options *options)
{
    return (struct series_options){(unsigned)options->jobs, !options_has(options, "no-fork")};
}

/* After an interruption the harness still dies of the signal, so that a script stops too. */
static bool write_reports(const struct options *options, const struct series_report *report,
                          enum exit_status *status, struct error *error)
{
    bool written = !options->json || write_file(options->json, series_json(report), error);

    *status = result_exit_status(report->overview.result);
    series_print(report, stdout);
    fflush(stdout);
    return written && signals_check(error);
}

static bool choose_scope(const struct options *options, struct plan *plan, struct error *error)
{
    struct node *rules = node_new(NODE_LIST);
    bool keeps_rules = plan->rules.count && !options_has(options, "calls");

    node_append(rules, rule_for_calls(options));
    if (!targets_check_rules(plan, error) || (!keeps_rules && !plan_set_rules(plan, rules, error)))
        return false;
    targets_watch_calls(plan);
    return true;
}

bool command_sweep(const struct command_line *line, enum exit_status *status, struct error *error)
{
    struct options options;
    struct plan plan;
    struct series_report report;

    if (!read_command(line, &sweep_syntax, &options, &plan, error) ||
        !choose_scope(&options, &plan, error))
        return false;

    struct campaign campaign = {line->self, options.command, &plan, options.out, false};
    struct sweep_options sweep = {series_options_of(&options), options_has(&options, "all"),
                                  options_has(&options, "resume")};
    return campaign_sweep(&campaign, sweep, &report, error) &&
           write_reports(&options, &report, status, error);
}

/* A plan with no random rule gets one. */
static bool choose_faults(const struct options *options, struct plan *plan, bool *adds_rule,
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

bool command_stress(const struct command_line *line, enum exit_status *status, struct error *error)
{
    struct options options;
    struct plan plan;
    struct stress_options stress = {0};
    struct series_report report;

    if (!read_command(line, &stress_syntax, &options, &plan, error) ||
        !read_number(options_field(&options, "runs", error), 1, MAX_RUNS, &stress.runs) ||
        !read_duration(options_field(&options, "for", error), &stress.duration) ||
        !choose_faults(&options, &plan, &stress.sets_rate, error))
        return false;
    stress.series = series_options_of(&options);
    if (!stress.runs && !stress.duration)
        stress.runs = DEFAULT_RUNS;

    struct campaign campaign = {line->self, options.command, &plan, options.out, false};
    return campaign_stress(&campaign, stress, &report, error) &&
           write_reports(&options, &report, status, error);
}
