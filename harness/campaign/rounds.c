#include "harness/campaign/rounds.h"

#include "common/sizes.h"
#include "harness/campaign/memory_statuses.h"
#include "harness/campaign/sweep_scope.h"

enum {
    MAX_TRIALS = 1000000,
    SINGLED_OUT_PROCESSES = 4,
    STALLED_SITES = 3,
};

struct planner {
    const struct plan *plan;
    struct multi_run_report *report;
    bool all;
};

static const struct node *with_status(const struct node *rule, const char *status)
{
    return node_with(rule, "error", node_scalar(status));
}

/* Returns the rules that go on to fail the whole class, once `first` has fired. */
static const struct node *persistent_rules(const struct swept_site *site, const struct node *first)
{
    struct node *rules = node_list_of(node_with(first, "id", node_scalar(FIRST_FAULT)));
    struct node *rest = node_with(NULL, "call", node_scalar(class_names[site->effort.site->class]));

    node_set(rest, "error", node_get(first, "error"));
    node_set(rest, "after", node_scalar("fault:" FIRST_FAULT));
    node_set(rest, "until", node_get(first, "until"));
    node_set(rest, "times", node_scalar("forever"));
    node_set(rest, "optional", node_scalar("true"));
    node_append(rules, rest);
    return rules;
}

static void add_trial(const struct planner *planner, struct swept_site *site, struct trial draft)
{
    swept_site_add_trial(site, draft, swept_site_piece(site, site->target.trials), planner->report);
}

static bool can_run_short(const struct swept_site *site)
{
    return rule_runs_out_of_memory(site->scope, site->effort.site->call);
}

/* A framework's second call at a site is mostly for the next layer, in the same step. */
static number_list middle_and_last(uint64_t count)
{
    number_list numbers = {0};

    if (count > 2)
        PUSH(numbers, (count + 1) / 2);
    if (count > 1)
        PUSH(numbers, count);
    return numbers;
}

/* Adds the draft, whose one rule fails a call once, and the persistent trial that goes with it. */
static void add_once_and_for_good(const struct planner *planner, struct swept_site *site,
                                  struct trial draft)
{
    add_trial(planner, site, draft);
    if (site->effort.is_full || site->effort.has_persistent_fault)
        add_trial(planner, site,
                  (struct trial){format("%s-on", draft.name),
                                 .rules = persistent_rules(site, draft.rules->items.items[0]),
                                 .nth = draft.nth, .way = WAY_PERSISTENT, .round = draft.round});
}

static void plan_call(const struct planner *planner, struct swept_site *site, uint64_t nth)
{
    const struct effort *effort = &site->effort;
    struct trial once = {
        "",
        .rules = node_list_of(swept_site_rule(site, nth)),
        .nth = nth,
        .round = nth == 1 ? ROUND_FIRST_CALLS : ROUND_LATER_CALLS,
        .may_run_short = can_run_short(site) && (effort->is_full || effort->has_shortage),
    };

    if (!effort->is_full && effort->site->class == CLASS_TENSOR)
        once.later_calls = middle_and_last(site->target.calls);
    add_once_and_for_good(planner, site, once);
}

/*
 * A failure in one rank alone is what leaves the others waiting. Of many ranks the first two and
 * the last are tried, as the first often leads and the last often has a remainder.
 */
static void plan_ranks(const struct planner *planner, struct swept_site *site)
{
    size_t count = site->processes.count;

    for (size_t i = 0; count > 1 && i < count; i++) {
        const struct process *process = site->processes.items[i];
        const struct node *rule =
            node_with(swept_site_rule(site, 1), "process", node_scalar(process_name(process)));

        if (count <= SINGLED_OUT_PROCESSES || i < 2 || i == count - 1)
            add_once_and_for_good(planner, site,
                                  (struct trial){format("-in-%u", process->ordinal),
                                                 .rules = node_list_of(rule), .nth = 1,
                                                 .round = ROUND_RANKS});
    }
    if (count > SINGLED_OUT_PROCESSES)
        add_once(&planner->report->overview.unchecked,
                 format("a failure in one process of %s alone, other than its first two and its "
                        "last; --all tries each",
                        site->process));
}

/*
 * Adds a trial for each status that stands for a lack of memory at the site's call, unless the
 * site's single fault has it. They go to that one's shard, where their outcomes are compared.
 */
static void plan_statuses_at(const struct planner *planner, struct swept_site *site, uint64_t nth)
{
    enum call_id call = site->effort.site->call;
    text_list names = memory_statuses(call);
    const char *misleading = misleading_memory_status(call);

    if (misleading)
        PUSH(names, misleading);
    for (size_t i = 0; i < names.count && !site->scope->per_call.status; i++) {
        if (!site->target.is_other_call &&
            same(names.items[i], rule_status(site->scope, call)->name))
            continue;

        struct trial trial = {
            format("-status-%zu", i + 1),
            .rules = node_list_of(with_status(swept_site_rule(site, nth), names.items[i])),
            .nth = nth,
            .way = WAY_STATUS,
            .round = nth == 1 ? ROUND_STATUSES : ROUND_LATER_CALLS,
        };
        /* That status only serves to show whether the program means to recover. */
        if (names.items[i] == misleading) {
            trial.expect = expect_after_other_failure(planner->plan);
            trial.round = ROUND_OTHER_CALLS;
        }
        swept_site_add_trial(site, trial, swept_site_piece(site, 2 * (nth - 1)), planner->report);
    }
}

/* A handler that frees what the program has cached can do nothing at the first call. */
static void plan_statuses(const struct planner *planner, struct swept_site *site)
{
    for (uint64_t nth = 1; nth <= min_u64(site->target.calls, 2); nth++)
        plan_statuses_at(planner, site, nth);
}

static void plan_chosen_site(const struct planner *planner, struct swept_site *site)
{
    uint64_t last = site->effort.is_full ? site->target.calls : 1;

    for (uint64_t nth = 1; nth <= last;
         nth = planner->all || nth < 2 ? nth + 1 : max_u64(last, nth + 1))
        plan_call(planner, site, nth);
    plan_statuses(planner, site);
    if (site->effort.is_full || site->effort.has_persistent_fault)
        plan_ranks(planner, site);
}

/* Of several processes of one name only one is failed, so that the others are left to wait for it.
 */
static const struct node *rule_for_other_call(const struct swept_site *site, uint64_t nth)
{
    const struct node *rule = swept_site_rule(site, nth);

    return site->processes.count > 1
               ? node_with(rule, "process", node_scalar(process_name(site->processes.items[1])))
               : rule;
}

/*
 * The sticky error comes at the site's last call. At an earlier one, the checks of a later round of
 * the loop could make up for one that is missing at the end. Polls have no fixed number.
 */
static void plan_sticky_error(const struct planner *planner, struct swept_site *site)
{
    uint64_t nth = site->effort.site->class == CLASS_POLL ? 1 : site->target.calls;

    add_trial(planner, site,
              (struct trial){
                  "-sticky",
                  .rules = node_list_of(with_status(rule_for_other_call(site, nth), STICKY_STATUS)),
                  .expect = expect_after_sticky_error(planner->plan), .nth = nth, .way = WAY_STICKY,
                  .round = ROUND_STICKY_ERRORS});
}

static void plan_error(const struct planner *planner, struct swept_site *site, uint64_t nth)
{
    const struct site *call = site->effort.site;
    const struct node *rule =
        node_with(rule_for_other_call(site, nth), "error", other_call_status(call->call));
    /* A start cannot fail twice, which it would take to tell a leak from what a fallback keeps. */
    const struct node *expect = call->class == CLASS_INIT
                                    ? expect_only_an_end(planner->plan)
                                    : expect_after_other_failure(planner->plan);

    add_trial(planner, site,
              (struct trial){"", .rules = node_list_of(rule), .expect = expect, .nth = nth,
                             .round = ROUND_OTHER_CALLS});
}

static void plan_other_call(const struct planner *planner, struct swept_site *site)
{
    const struct site *call = site->effort.site;

    if (other_call_gets_error(call) && memory_statuses(call->call).count) {
        plan_statuses(planner, site);
    } else if (other_call_gets_error(call)) {
        plan_error(planner, site, 1);
        /* By its last call, a loop has more to leak. */
        if (call->class == CLASS_COPY && site->target.calls > 1 &&
            !stack_is_frameworks(&call->stack))
            plan_error(planner, site, site->target.calls);
    }
    if (other_call_gets_sticky_error(call))
        plan_sticky_error(planner, site);
}

/*
 * A stall takes as long as the server has to notice it, and looks much the same wherever it begins.
 * So only the first, the middle and the last site of the work for requests get one.
 */
static void plan_stalls(const struct planner *planner, const swept_site_list *sites)
{
    swept_site_list work = {0};

    FOR_EACH (site, *sites)
        if ((*site)->target.is_other_call && (*site)->is_reached_after_ready &&
            call_stream_role((*site)->target.call) == ROLE_WORK)
            PUSH(work, *site);

    size_t count = min_u64(work.count, STALLED_SITES);
    for (size_t i = 0; i < count; i++) {
        struct swept_site *site = work.items[i ? i * (work.count - 1) / (count - 1) : 0];
        struct node *rule = swept_site_rule(site, 1);

        node_set(rule, "after", node_scalar("ready"));
        node_set(rule, "delay", node_scalar("forever"));
        add_trial(planner, site,
                  (struct trial){"-stall", .rules = node_list_of(rule),
                                 .expect = expect_only_an_end(planner->plan), .nth = 1,
                                 .way = WAY_DELAY, .round = ROUND_STALLS});
    }
}

bool rounds_plan(const struct plan *plan, const swept_site_list *sites, bool all,
                 struct multi_run_report *report, struct error *error)
{
    const struct planner planner = {plan, report, all};
    effort_list chosen = {0};
    effort_list others = {0};
    uint64_t total = 0;

    FOR_EACH (site, *sites) {
        (*site)->effort.is_full = all;
        if ((*site)->target.is_other_call) {
            PUSH(others, &(*site)->effort);
            continue;
        }
        PUSH(chosen, &(*site)->effort);
        total += (can_run_short(*site) ? 3 : 2) * (*site)->target.calls;
    }
    if (all && total > MAX_TRIALS)
        return FAIL(error, EXIT_USAGE,
                    "--all would take up to %" PRIu64
                    " runs, and the most is %d; choose fewer with --calls",
                    total, MAX_TRIALS);
    if (!all)
        efforts_choose(&chosen);
    efforts_choose_other_calls(&others);
    FOR_EACH (site, *sites)
        if (!(*site)->effort.is_skipped)
            ((*site)->target.is_other_call ? plan_other_call : plan_chosen_site)(&planner, *site);
    if (plan->server.health_check)
        plan_stalls(&planner, sites);
    return true;
}

/* A shortage would only repeat the single fault's run if the program asked for no more memory. */
void rounds_follow_up(struct trial *trial, struct multi_run_report *report)
{
    bool has_missed = !trial_has_fired(trial);

    if (trial->has_follow_up)
        return;
    if (trial->may_run_short && (trial->record->asked_again || has_missed)) {
        struct trial *shortage = trial_derive(trial, "short", report);

        shortage->rules =
            node_list_of(node_with(trial->rules->items.items[0], "times", node_scalar("shortage")));
        shortage->way = WAY_SHORTAGE;
        shortage->round = ROUND_SHORTAGES;
        trial->has_follow_up = true;
    }
    /* A loop that waits for something makes another number of calls in each run. */
    if (trial->way == WAY_STICKY && trial->nth > 1 && has_missed) {
        struct trial *first = trial_derive(trial, "first", report);

        first->rules = node_list_of(node_with(trial->rules->items.items[0], "nth", node_number(1)));
        first->nth = 1;
        trial->has_follow_up = true;
    }
}
