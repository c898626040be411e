#include "harness/campaign/multi_run.h"

#include <stdlib.h>

#include "common/clock.h"
#include "common/sizes.h"
#include "harness/campaign/caps.h"
#include "harness/campaign/fingerprint.h"
#include "harness/campaign/workers.h"
#include "harness/process/signals.h"
#include "harness/report/replay.h"

struct task {
    struct multi_run *multi_run;
    struct trial *trial;
    bool is_beside_others;
};

bool multi_run_open(struct multi_run *multi_run, const struct campaign *campaign,
                    struct multi_run_options options, bool is_sweep, struct error *error)
{
    struct multi_run_report *report = NEW(struct multi_run_report);

    *multi_run = (struct multi_run){
        .runner = {.campaign = campaign, .type = CAMPAIGN_MULTI_RUN, .has_jobs = options.jobs > 1},
        .options = options,
        .report = report,
        .checkpoint.file = -1,
        .fork_server.reaper.socket = -1,
        .jobs = jobs_just_one(NULL),
        .cuts_loops = true,
        .started_at = now(),
    };
    report->is_sweep = is_sweep;
    report->overview =
        overview_begin(is_sweep ? "sweep" : "stress", campaign->command, campaign->plan);
    report->shard = options.shard;
    signals_catch();
    return runner_open(&multi_run->runner, error);
}

const struct fork_server *multi_run_fork_server(const struct multi_run *multi_run)
{
    return multi_run->fork_server.state.run ? &multi_run->fork_server : NULL;
}

void multi_run_give_up(struct multi_run *multi_run, const struct run *baseline)
{
    struct overview *overview = &multi_run->report->overview;

    multi_run->runner.baseline = baseline;
    *overview = overview_begin(overview->mode, overview->command, multi_run->runner.campaign->plan);
    overview_add(overview, runner_give_up(&multi_run->runner));
}

bool multi_run_baseline(struct multi_run *multi_run, struct error *error)
{
    struct runner *runner = &multi_run->runner;

    if (!caps_check(&runner->campaign->plan->memory, &runner->gpu_helper.survey, error) ||
        !runner_baseline(runner, error))
        return false;
    input_seal(&runner->input);
    multi_run->report->overview.device = runner->baseline->device;
    if (multi_run->report->shard.count)
        multi_run->report->files = fingerprint_files(runner->baseline);
    if (!runner_can_go_on(runner))
        multi_run_give_up(multi_run, runner->baseline);
    return true;
}

static void note_method(const struct multi_run *multi_run)
{
    struct multi_run_report *report = multi_run->report;
    struct overview *overview = &report->overview;

    if (report->forks && multi_run->fork_server.lost_threads)
        PUSH(overview->unchecked,
             format("the work of %s that began before CUDA did; --no-fork keeps them",
                    format_count((uint64_t)multi_run->fork_server.lost_threads, "thread")));
    if (report->forks && multi_run->fork_server_file && report->jobs > 1)
        PUSH(overview->unchecked, format("what runs do to each other through %s, which they share; "
                                         "--no-fork gives each its own",
                                         multi_run->fork_server_file));
    overview->duration = now() - multi_run->started_at;
}

bool multi_run_close(struct multi_run *multi_run, bool done, struct document *document,
                     struct error *error)
{
    multi_run->report->was_interrupted = !done && error->signal && multi_run->runner.baseline;
    checkpoint_close(&multi_run->checkpoint);

    bool is_clean = runner_stop_fork_server(&multi_run->runner, &multi_run->fork_server, error);
    is_clean &= runner_close(&multi_run->runner, error);
    signals_restore();
    if (!is_clean || !(done || multi_run->report->was_interrupted))
        return false;
    if (!multi_run->report->overview.unusable_baseline)
        note_method(multi_run);
    *document = multi_run_document(multi_run->report);
    return true;
}

/* Failing every other call lets each retry work. Failing calls in a row tests a loop of retries. */
static const struct recurrence {
    const char *name;
    uint64_t step, count;
} recurrences[] = {{"alternate", 2, 64}, {"thrice", 1, 3}};

/*
 * A recovery may keep a block for each of many objects. That looks like a leak until every object
 * has had its fault, so this fails all calls.
 */
static const struct recurrence always = {"always", 1, 128};

static bool try_rules(struct runner *runner, const struct trial *trial, const struct node *rules,
                      const struct launch_options *launch, const char *name, struct report *report,
                      struct error *error)
{
    struct plan *plan = NEW(struct plan);

    *plan = *runner->campaign->plan;
    plan->seed = trial->seed;
    plan->shortage_lasts = trial->is_persistent;
    return plan_set_rules(plan, rules, error) &&
           runner_try(runner, plan, launch, name, report, error);
}

static const struct node *recurring_rules(const struct trial *trial,
                                          const struct recurrence *recurrence)
{
    const struct node *once = trial->rules->items.items[0];
    struct node *occurrences = node_new(NODE_LIST);
    struct node *rule = node_new(NODE_MAP);
    struct node *rules = node_new(NODE_LIST);
    /*
     * The trial's own call must be among those that fail. If it is the site's last, all the others
     * have to come before it.
     */
    uint64_t before = recurrence->step > 1 || recurrence == &always
                          ? min_u64((trial->nth - 1) / recurrence->step, recurrence->count - 1)
                          : 0;
    uint64_t first = trial->nth - before * recurrence->step;

    for (size_t i = 0; i < once->keys.count; i++)
        if (!same(once->keys.items[i]->text, "nth"))
            node_set(rule, once->keys.items[i]->text, once->items.items[i]);
    for (uint64_t i = 0; i < recurrence->count; i++)
        node_append(occurrences, node_number(first + i * recurrence->step));
    node_set(rule, "occurrences", occurrences);
    node_append(rules, rule);
    return rules;
}

static size_t count_leaks(const struct verdict *verdict)
{
    size_t count = 0;

    FOR_EACH (finding, verdict->findings)
        count += finding->kind == FINDING_LEAK;
    return count;
}

/* Sets `*stops` if the recovery still works after more faults than in `recurring`, with no leak. */
static bool try_always(struct runner *runner, const struct trial *trial,
                       const struct launch_options *launch, const struct report *recurring,
                       bool *stops, struct error *error)
{
    struct report report;

    if (!try_rules(runner, trial, recurring_rules(trial, &always), launch,
                   format("%s-%s", trial->name, always.name), &report, error))
        return false;
    *stops = report.verdict.outcome == OUTCOME_RECOVERED && !report.verdict.findings.count &&
             report.verdict.has_kept &&
             run_faults_fired(report.evidence.run) > run_faults_fired(recurring->evidence.run);
    return true;
}

/*
 * One fault cannot tell an object that the recovery makes once from one that it makes every time.
 * So the site is failed again and again, and a run that settles this takes the place of the first.
 */
static bool follow_up(struct runner *runner, const struct trial *trial,
                      const struct launch_options *launch, struct report *report,
                      struct error *error)
{
    const struct verdict *verdict = &report->verdict;
    struct report again;

    if (verdict->findings.count
            ? !verdict->has_uncertain_leak || count_leaks(verdict) < verdict->findings.count
            : !verdict->has_kept)
        return true;
    for (size_t i = 0; i < COUNT_OF(recurrences); i++) {
        if (!try_rules(runner, trial, recurring_rules(trial, &recurrences[i]), launch,
                       format("%s-%s", trial->name, recurrences[i].name), &again, error))
            return false;
        if (run_faults_fired(again.evidence.run) < 2 || again.verdict.outcome != OUTCOME_RECOVERED)
            continue;

        bool recurs = !verdict->findings.count && count_leaks(&again.verdict);
        bool stops = false;
        if (recurs && !try_always(runner, trial, launch, &again, &stops, error))
            return false;
        /* This run replaces the first if it shows a leak that goes on, or that there is none. */
        if (recurs ? !stops
                   : verdict->findings.count && !again.verdict.findings.count &&
                         again.verdict.has_kept)
            *report = again;
        break;
    }
    return true;
}

/* Carries out one trial, with the further runs that its verdict needs. */
static bool trial_perform(struct runner *runner, const struct trial *trial,
                          struct launch_options launch, struct report *report, struct error *error)
{
    const struct trial *peer = trial->peer;

    if (peer) {
        if (!try_rules(runner, peer, peer->rules, &launch, format("%s-peer", trial->name), report,
                       error))
            return false;
        launch.peer = report->evidence.run;
    }
    if (!try_rules(runner, trial, trial->rules, &launch, trial->name, report, error))
        return false;
    return !trial->target || trial->is_persistent ||
           follow_up(runner, trial, &launch, report, error);
}

/* Returns the record of the trial's run, on one line. */
static const char *record_text(const struct trial *trial, const struct report *report)
{
    json_object *object = new_object();

    add_number(object, "seed", trial->seed);
    if (trial->target) {
        add_number(object, "site", trial->target->number);
        add_number(object, "nth", trial->nth);
        add_flag(object, "persistent", trial->is_persistent);
    }
    add_flag(object, "forked", report->evidence.run->forked);
    record_write(object, report);
    if (!trial->target && report->verdict.findings.count)
        add_shared(get_object(object, "details"), "named_faults",
                   replay_name_faults(&report->evidence));
    return finish_object(object, JSON_C_TO_STRING_PLAIN);
}

static bool carry_out(void *data, unsigned slot, const char **result, struct error *error)
{
    const struct task *task = data;
    struct multi_run *multi_run = task->multi_run;
    struct launch_options fast = {multi_run_fork_server(multi_run),
                                  multi_run->jobs.devices.items[slot], multi_run->cuts_loops,
                                  task->is_beside_others, NULL};
    struct report report;

    if (!trial_perform(&multi_run->runner, task->trial,
                       task->trial->is_isolated ? (struct launch_options){0} : fast, &report,
                       error))
        return false;
    *result = record_text(task->trial, &report);
    return true;
}

static bool take_result(struct multi_run *multi_run, struct trial *trial, const char *text,
                        struct progress *progress, struct error *error)
{
    trial->record = record_parse(text);
    if (!trial->record)
        return FAIL(error, EXIT_INTERNAL, "the result of a run cannot be read");
    if (!progress)
        return true;
    progress->done++;
    progress->failed += trial->record->findings.count > 0;
    return checkpoint_add(&multi_run->checkpoint, trial->name, text, error);
}

static bool collect(struct multi_run *multi_run, struct workers *workers, struct progress *progress,
                    struct error *error)
{
    void *task = NULL;
    char *text = NULL;
    bool done =
        workers_collect(workers, &task, &text, error) &&
        (!task || take_result(multi_run, ((struct task *)task)->trial, text, progress, error));

    free(text);
    if (progress)
        progress_show(progress);
    return done;
}

static bool start(struct multi_run *multi_run, struct workers *workers, struct trial *trial,
                  bool is_beside_others, struct error *error)
{
    struct task *task = NEW(struct task);

    *task = (struct task){multi_run, trial, is_beside_others};
    return trial->record || workers_start(workers, carry_out, task, error);
}

bool multi_run_perform(struct multi_run *multi_run, const trial_list *trials,
                       struct progress *progress, struct error *error)
{
    uint64_t deadline = progress && progress->deadline ? progress->deadline : UINT64_MAX;
    uint64_t started_at = now();
    struct workers workers = {0};
    bool is_parallel = trials->count > 1 && multi_run->jobs.devices.count > 1;
    bool done = signals_check(error);

    for (size_t next = 0; done;) {
        bool has_more =
            next < trials->count && (now() < deadline || (progress && !progress->done && !next));

        if (has_more && workers.busy < multi_run->jobs.devices.count)
            done = start(multi_run, &workers, trials->items[next++], is_parallel, error);
        else if (workers.busy)
            done = collect(multi_run, &workers, progress, error);
        else
            break;
    }
    workers_stop(&workers);
    multi_run->report->time_in_trials += progress ? now() - started_at : 0;
    return undo_restore(&multi_run->runner.undo, multi_run->runner.undo.of_runs, error) && done;
}

bool multi_run_repeat(struct multi_run *multi_run, const struct trial *trial, bool isolated,
                      struct trial **copy, struct error *error)
{
    trial_list trials = {0};

    *copy = NEW(struct trial);
    **copy = *trial;
    (*copy)->name = format("%s-%s", trial->name, isolated ? "afresh" : "again");
    (*copy)->record = NULL;
    (*copy)->is_isolated = isolated;
    PUSH(trials, *copy);
    return multi_run_perform(multi_run, &trials, NULL, error);
}

bool multi_run_redo(struct multi_run *multi_run, bool (*needs_redo)(const struct trial *trial),
                    struct error *error)
{
    struct progress progress = {0};
    trial_list again = {0};

    FOR_EACH (trial, multi_run->report->trials) {
        if ((*trial)->record && !(*trial)->is_isolated && needs_redo(*trial)) {
            (*trial)->record = NULL;
            PUSH(again, *trial);
        }
    }
    if (!again.count)
        return true;
    progress.total = again.count;
    progress_start(&progress);

    bool done = multi_run_perform(multi_run, &again, &progress, error);
    progress_end(&progress);
    return done;
}
