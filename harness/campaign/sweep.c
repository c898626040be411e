/* The campaign of `cufault sweep`: it finds the baseline's sites, and runs trials for each. */
#include <stdlib.h>

#include "common/sizes.h"
#include "harness/campaign/confirm.h"
#include "harness/campaign/effort.h"
#include "harness/campaign/fork_and_jobs.h"
#include "harness/plan/rule.h"
#include "harness/symbols/site_name.h"
#include "harness/symbols/stack_text.h"
#include "harness/verdict/silent_rules.h"

#define FIRST_FAULT "first"

enum {
    MAX_TRIALS = 1000000
};

/* A trial's rule takes these filters over from the rule that chose its site. */
#define CALL_FILTERS "after until min_size max_size device capturing"

static const char keys_of_a_scope[] =
    "call error origin inside site stack process rank " CALL_FILTERS;

/* A target while the baseline's processes are read. */
struct entry {
    struct target target;
    struct effort effort;
    const struct process *owner;
    const struct site *site;
    const struct rule *scope;
    const struct node *stack;
    const char *process;
    bool is_shared;                /* Several processes have the site. */
    const struct process *counted; /* The process whose calls `sum` counts. */
    uint64_t sum;
};

struct entries {
    bool splits_namesakes;
    struct table by_key;
    LIST(struct entry *) all;
};

static bool check_rule(const struct rule *rule, struct error *error)
{
    text_list allowed = split(keys_of_a_scope, ' ');
    bool starts_by_time = rule->per_call.after.type == EVENT_TIME;

    FOR_EACH (key, rule->node->keys)
        if (!list_has(&allowed, (*key)->text))
            return FAIL_AT(error, (*key)->place,
                           "sweep decides when calls fail, so its rules only say which to try, "
                           "with %s; not with '%s'",
                           join(&allowed, ", "), (*key)->text);
    return (!starts_by_time && rule->per_call.until.type != EVENT_TIME) ||
           FAIL_AT(error, node_get(rule->node, starts_by_time ? "after" : "until")->place,
                   "a sweep counts calls, and a time falls between other calls in each run; "
                   "use mark:NAME, call:NAME or ready");
}

bool sweep_check_rules(const struct plan *plan, struct error *error)
{
    FOR_EACH (rule, plan->rules)
        if (!check_rule(rule, error))
            return false;
    return true;
}

void sweep_watch_calls(struct plan *plan)
{
    unsigned classes = 0;

    plan->is_swept = true;
    FOR_EACH (rule, plan->rules)
        for (enum call_id call = 0; call < CALL_COUNT; call++)
            classes |= (unsigned)selector_has(&rule->selector, call, calls[call].class)
                       << calls[call].class;
    /* A persistent fault takes the whole class. */
    for (enum call_id call = 0; call < CALL_COUNT; call++)
        if (classes >> calls[call].class & 1)
            call_set_add(&plan->watched, call);
}

static struct node *call_filters_of(const struct rule *scope)
{
    text_list keys = split(CALL_FILTERS, ' ');
    struct node *filters = node_new(NODE_MAP);

    FOR_EACH (key, keys)
        node_set(filters, *key, node_get(scope->node, *key));
    return filters;
}

/*
 * Processes of one name and rank may share out their work differently in each run. So they are one
 * target, and its trials fail the call in all of them.
 */
static void add_site(struct entries *entries, const struct rule *scope,
                     const struct process *process, const struct site *site)
{
    text_list stack = stack_name(&site->stack);
    const char *name = entries->splits_namesakes ? process_name(process) : process->name;
    const struct node *filters = call_filters_of(scope);
    const char *key = format("%s %d %s %d\n%s%s", name, process->rank, calls[site->call].name,
                             scope->per_call.status, join(&stack, "\n"),
                             filters->keys.count ? node_to_yaml(filters) : "");
    struct entry *entry = table_get(&entries->by_key, key);

    if (!entry) {
        json_object *json = record_write_site(keep_object(new_object()), process, site);

        add_text(json, "place_without_lines", stack_text_without_lines(&site->stack));
        entry = NEW(struct entry);
        *entry =
            (struct entry){.target = {format_hash(key), json, .has_handler = site->stack.handler},
                           .effort = {.process = process, .site = site},
                           .owner = process,
                           .site = site,
                           .scope = scope,
                           .stack = node_texts(&stack),
                           .process = name};
        table_set(&entries->by_key, key, entry);
        PUSH(entries->all, entry);
    }
    entry->is_shared |= entry->counted && entry->counted != process;
    entry->sum = site->matches.calls + (entry->counted == process ? entry->sum : 0);
    entry->counted = process;
    entry->target.calls = max_u64(entry->target.calls, entry->sum);
}

static struct node *new_rule(const struct entry *entry, const char *call)
{
    struct node *rule = node_new(NODE_MAP);

    node_set(rule, "call", node_scalar(call));
    if (entry->scope->per_call.status)
        node_set(rule, "error", node_scalar(rule_status(entry->scope, entry->site->call)->name));
    return rule;
}

static const struct node *rules_for(const struct entry *entry, uint64_t nth, enum way way)
{
    const struct node *chosen_process = node_get(entry->scope->node, "process");
    const struct node *filters = call_filters_of(entry->scope);
    struct node *first = new_rule(entry, calls[entry->site->call].name);
    struct node *rules = node_new(NODE_LIST);

    node_set(first, "nth", node_number(nth));
    node_set(first, "process",
             chosen_process && !strchr(entry->process, '#') ? chosen_process
                                                            : node_scalar(entry->process));
    if (entry->owner->rank != NO_RANK)
        node_set(first, "rank", node_number((uint64_t)entry->owner->rank));
    node_set(first, "stack", entry->stack);
    for (size_t i = 0; i < filters->keys.count; i++)
        node_set(first, filters->keys.items[i]->text, filters->items.items[i]);
    node_append(rules, first);
    if (way == WAY_SHORTAGE)
        node_set(first, "times", node_scalar("shortage"));
    if (way == WAY_PERSISTENT) {
        struct node *rest = new_rule(entry, class_names[entry->site->class]);

        node_set(first, "id", node_scalar(FIRST_FAULT));
        node_set(rest, "after", node_scalar("fault:" FIRST_FAULT));
        node_set(rest, "until", node_get(filters, "until"));
        node_set(rest, "times", node_scalar("forever"));
        node_set(rest, "optional", node_scalar("true"));
        node_append(rules, rest);
    }
    return rules;
}

static struct trial *add_trial(const struct plan *plan, struct entry *entry, uint64_t nth,
                               enum way way, struct multi_run_report *report)
{
    static const char *const endings[] = {
        [WAY_ONCE] = "", [WAY_PERSISTENT] = "-on", [WAY_SHORTAGE] = "-short"};
    struct trial *trial = NEW(struct trial);

    *trial = (struct trial){
        .name = format("%s-%" PRIu64 "%s", entry->target.key, nth, endings[way]),
        .number = entry->target.trials + (way != WAY_ONCE),
        .rules = rules_for(entry, nth, way),
        .seed = plan->seed,
        .target = &entry->target,
        .nth = nth,
        .way = way,
    };
    PUSH(report->trials, trial);
    return trial;
}

static bool can_run_short(const struct entry *entry)
{
    return rule_runs_out_of_memory(entry->scope, entry->site->call);
}

/* A framework's second call at a site is mostly in the same step as the first, for the next layer.
 */
static number_list middle_and_last(uint64_t count)
{
    number_list numbers = {0};

    if (count > 2)
        PUSH(numbers, (count + 1) / 2);
    if (count > 1)
        PUSH(numbers, count);
    return numbers;
}

/*
 * A trial's shard follows from its site alone, so shards agree even if one baseline has a site that
 * another lacks. A shortage goes with the single fault, whose run shows whether it is needed.
 */
static void add_trials(const struct plan *plan, struct entry *entry, uint64_t nth,
                       struct multi_run_report *report)
{
    uint64_t piece = strtoull(entry->target.key + 8, NULL, 16) + entry->target.trials;
    const struct effort *effort = &entry->effort;
    bool persists = effort->is_full || effort->has_persistent_fault;
    struct trial *single =
        shard_takes(&report->shard, piece) ? add_trial(plan, entry, nth, WAY_ONCE, report) : NULL;

    if (single && !effort->is_full && entry->site->class == CLASS_TENSOR)
        single->later_calls = middle_and_last(entry->target.calls);
    if (persists && shard_takes(&report->shard, piece + 1))
        add_trial(plan, entry, nth, WAY_PERSISTENT, report);
    if (single && can_run_short(entry) && (effort->is_full || effort->has_shortage))
        add_trial(plan, entry, nth, WAY_SHORTAGE, report)->single = single;
    entry->target.trials += 1 + persists;
}

static void add_target(const struct plan *plan, struct entry *entry, bool all,
                       struct multi_run_report *report)
{
    uint64_t last = entry->effort.is_full ? entry->target.calls : 1;

    entry->target.number = report->targets.count;
    PUSH(report->targets, &entry->target);
    for (uint64_t nth = 1; nth <= last; nth = all || nth < 2 ? nth + 1 : max_u64(last, nth + 1))
        add_trials(plan, entry, nth, report);
}

static void add_caveats(const struct plan *plan, const struct run *baseline,
                        const struct entries *entries, struct overview *overview)
{
    FOR_EACH (entry, entries->all)
        if ((*entry)->is_shared)
            add_once(
                &overview->unchecked,
                format(
                    "the processes of %s one by one, as each run fails them all; --all does that",
                    (*entry)->process));
    FOR_EACH (rule, plan->rules) {
        const struct rule_counts *counts = &baseline->rules.items[rule - plan->rules.items];

        if (!counts->matched)
            PUSH(overview->inconclusive,
                 format("the baseline made no call to sweep (%s)%s: %s",
                        join(&rule->call_names, ", "),
                        rule->node->place ? format(" for the rule at %s", rule->node->place) : "",
                        why_rule_is_silent(rule, counts, baseline)));
    }
}

/*
 * Fills in the report's targets and its shard's trials, and says what they leave out. With `all`,
 * every call of every process is failed, and not just three at each site.
 */
static bool choose_targets(const struct plan *plan, const struct run *baseline, bool all,
                           struct multi_run_report *report, struct error *error)
{
    struct entries entries = {.splits_namesakes = all};
    effort_list efforts = {0};
    uint64_t total = 0;

    FOR_EACH (process, baseline->processes)
        FOR_EACH (site, process->sites)
            if ((*site)->matches.calls)
                add_site(&entries, &plan->rules.items[(*site)->matches.rule], process, *site);
    add_caveats(plan, baseline, &entries, &report->overview);
    FOR_EACH (entry, entries.all)
        total += (can_run_short(*entry) ? 3 : 2) * (*entry)->target.calls;
    if (all && total > MAX_TRIALS)
        return FAIL(error, EXIT_USAGE,
                    "--all would take up to %" PRIu64
                    " runs, and the most is %d; choose fewer with --calls",
                    total, MAX_TRIALS);
    FOR_EACH (entry, entries.all) {
        (*entry)->effort.is_full = all;
        PUSH(efforts, &(*entry)->effort);
    }
    if (!all)
        efforts_choose(&efforts);
    FOR_EACH (entry, entries.all)
        if (!(*entry)->effort.is_skipped)
            add_target(plan, *entry, all, report);
    return true;
}

/* Returns the trials with a shortage, or the others. Those with a handler come first, as they tell
 * most. Sets `*to_do` to how many have not run yet. */
static trial_list select_trials(const trial_list *all, bool with_shortage, uint64_t *to_do)
{
    trial_list trials = {0};

    *to_do = 0;
    for (int has_handler = 1; has_handler >= 0; has_handler--) {
        FOR_EACH (trial, *all) {
            if (((*trial)->way == WAY_SHORTAGE) == with_shortage &&
                (*trial)->target->has_handler == has_handler) {
                PUSH(trials, *trial);
                *to_do += !(*trial)->record;
            }
        }
    }
    return trials;
}

/*
 * A shortage would only repeat the single fault's run if the program asked for no more memory
 * there. A run that missed its call has not shown that.
 */
static bool is_needed(const struct trial *trial)
{
    const struct trial *single = trial->single;

    return !single || trial->record ||
           (single->record && (single->record->asked_again || !trial_has_fired(single)));
}

static void drop_needless_trials(struct multi_run_report *report)
{
    trial_list needed = {0};

    FOR_EACH (trial, report->trials)
        if (is_needed(*trial))
            PUSH(needed, *trial);
    report->trials = needed;
}

static uint64_t count_to_do(const trial_list *trials)
{
    uint64_t to_do;

    select_trials(trials, false, &to_do);
    return to_do;
}

static bool run_trials(struct multi_run *multi_run, bool resumes, struct error *error)
{
    struct multi_run_report *report = multi_run->report;
    uint64_t to_do;
    bool done = checkpoint_begin(&multi_run->checkpoint, multi_run->runner.baseline,
                                 resumes ? report : NULL, error) &&
                fork_and_jobs_choose(multi_run, count_to_do(&report->trials), error);
    trial_list trials = select_trials(&report->trials, false, &to_do);

    if (done && !report->overview.unusable_baseline) {
        fprintf(stderr, "cufault: sweeping %s in %s\n", format_count(report->targets.count, "site"),
                format_count(to_do, "run"));
        done = multi_run_complete(multi_run, &trials, error);
    }
    drop_needless_trials(report);
    trials = select_trials(&report->trials, true, &to_do);
    if (!done || report->overview.unusable_baseline || !to_do)
        return done;
    fprintf(stderr, "cufault: %s with a shortage, where the program asked for memory again\n",
            format_count(to_do, "more run"));
    return multi_run_complete(multi_run, &trials, error);
}

static bool sweep(struct multi_run *multi_run, struct sweep_options options, struct error *error)
{
    const struct runner *runner = &multi_run->runner;
    struct multi_run_report *report = multi_run->report;

    if (multi_run_gives_up(multi_run, runner->baseline))
        return true;
    if (!choose_targets(runner->campaign->plan, runner->baseline, options.all, report, error))
        return false;
    if (report->targets.count && !report->trials.count)
        PUSH(report->provisional, EMPTY_SHARD);
    return !report->trials.count ||
           confirm_defects(multi_run, run_trials(multi_run, options.resume, error), error);
}

bool campaign_sweep(const struct campaign *campaign, struct sweep_options options,
                    struct document *document, struct error *error)
{
    struct multi_run multi_run;
    bool done = multi_run_open(&multi_run, campaign, options.multi_run, true, error) &&
                sweep(&multi_run, options, error);

    return multi_run_close(&multi_run, done, document, error);
}
