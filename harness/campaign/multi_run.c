#include "harness/campaign/multi_run.h"

#include <stdlib.h>

#include "common/clock.h"
#include "common/sizes.h"
#include "harness/campaign/caps.h"
#include "harness/campaign/fingerprint.h"
#include "harness/campaign/interference.h"
#include "harness/campaign/workers.h"
#include "harness/process/signals.h"
#include "harness/report/replay.h"
#include "harness/util/files.h"

/* A worker hands this back in place of a record that other runs may have spoilt. */
#define DISTURBED "disturbed"

/* What a worker does: one trial, with the further runs that its verdict needs. */
struct task {
    struct multi_run *multi_run;
    struct trial *trial;
    bool is_beside_others;
    unsigned slot; /* The worker sets this and the next. */
    const struct run *peer;
};

bool multi_run_gives_up(struct multi_run *multi_run, const struct run *baseline)
{
    const struct report *rejection = runner_reject(&multi_run->runner, baseline);
    struct overview *overview = &multi_run->report->overview;

    if (rejection) {
        *overview = overview_begin(overview->mode, overview->command, rejection->evidence.plan);
        overview_add(overview, rejection);
    }
    return rejection;
}

bool multi_run_open(struct multi_run *multi_run, const struct campaign *campaign,
                    struct multi_run_options options, bool is_sweep, struct error *error)
{
    struct multi_run_report *report = NEW(struct multi_run_report);
    struct runner *runner = &multi_run->runner;

    *multi_run = (struct multi_run){
        .runner = {.campaign = campaign, .type = CAMPAIGN_MULTI_RUN, .has_jobs = options.jobs != 1},
        .options = options,
        .report = report,
        .checkpoint.file = -1,
        .fork_server.reaper.socket = -1,
        .cuts_loops = true,
        .started_at = now(),
    };
    report->is_sweep = is_sweep;
    report->overview =
        overview_begin(is_sweep ? "sweep" : "stress", campaign->command, campaign->plan);
    report->shard = options.shard;
    signals_catch();
    if (!runner_open(runner, error) ||
        (is_sweep && !checkpoint_open(&multi_run->checkpoint, runner->prefix, error)) ||
        !caps_check(&campaign->plan->memory, &runner->gpu_helper.survey, error))
        return false;

    uint64_t time_before = machine_usage_of_children().processor_time;
    if (!runner_baseline(runner, error))
        return false;
    multi_run->baseline_usage = machine_usage_of_children();
    multi_run->baseline_usage.processor_time -= time_before;
    input_seal(&runner->input);
    report->overview.device = runner->baseline->device;
    if (report->shard.count)
        report->files = fingerprint_files(runner->baseline);
    return true;
}

const struct fork_server *multi_run_fork_server(const struct multi_run *multi_run)
{
    return multi_run->fork_server.state.run ? &multi_run->fork_server : NULL;
}

static void note_method(const struct multi_run *multi_run)
{
    struct multi_run_report *report = multi_run->report;
    struct overview *overview = &report->overview;

    if (report->forks && multi_run->fork_server.lost_threads)
        PUSH(overview->unchecked,
             format("the work of %s that began before CUDA did; --no-fork keeps them",
                    format_count((uint64_t)multi_run->fork_server.lost_threads, "thread")));
    if (report->forks && multi_run->fork_server_file && report->jobs > 1 &&
        multi_run->options.jobs != JOBS_AUTO)
        PUSH(overview->unchecked, format("what runs do to each other through %s, which they share; "
                                         "--no-fork gives each its own",
                                         multi_run->fork_server_file));
    overview->duration = now() - multi_run->started_at;
}

bool multi_run_close(struct multi_run *multi_run, bool done, struct document *document,
                     struct error *error)
{
    multi_run->report->was_interrupted = !done && error->signal && multi_run->runner.baseline;
    close_file(&multi_run->checkpoint.file);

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

static bool try_rules(const struct task *task, const struct trial *trial, const struct node *rules,
                      const char *name, struct report *report, struct error *error)
{
    struct multi_run *multi_run = task->multi_run;
    struct runner *runner = &multi_run->runner;
    struct plan *plan = NEW(struct plan);

    *plan = *runner->campaign->plan;
    plan->seed = trial->seed;
    plan->fault_persists = trial->way == WAY_PERSISTENT;
    if (!plan_set_rules(plan, rules, error))
        return false;

    struct job job = runner_job(runner, plan, name);
    if (!task->trial->is_isolated) {
        job.fork_server = multi_run_fork_server(multi_run);
        job.devices = multi_run->jobs.devices.items[task->slot];
        job.loop_timeout = multi_run->cuts_loops ? 2 * runner->baseline->duration + SECOND : 0;
        job.is_beside_others = task->is_beside_others;
    }
    return runner_try(runner, job, task->peer, report, error);
}

static bool try_recurrence(const struct task *task, const struct recurrence *recurrence,
                           struct report *report, struct error *error)
{
    const struct trial *trial = task->trial;
    struct node *rule =
        node_with(node_with(trial->rules->items.items[0], "nth", NULL), "times", NULL);
    struct node *occurrences = node_new(NODE_LIST);
    struct node *rules = node_new(NODE_LIST);
    /*
     * The trial's own call must be among those that fail. If it is the site's last, all the others
     * have to come before it.
     */
    uint64_t before = recurrence->step > 1 || recurrence == &always
                          ? min_u64((trial->nth - 1) / recurrence->step, recurrence->count - 1)
                          : 0;
    uint64_t first = trial->nth - before * recurrence->step;

    for (uint64_t i = 0; i < recurrence->count; i++)
        node_append(occurrences, node_number(first + i * recurrence->step));
    node_set(rule, "occurrences", occurrences);
    node_append(rules, rule);
    return try_rules(task, trial, rules, format("%s-%s", trial->name, recurrence->name), report,
                     error);
}

static size_t count_leaks(const struct verdict *verdict)
{
    size_t count = 0;

    FOR_EACH (finding, verdict->findings)
        count += finding->kind == FINDING_LEAK;
    return count;
}

/* Sets `*stops` if the recovery still works after more faults than in `recurring`, with no leak. */
static bool try_always(const struct task *task, const struct report *recurring, bool *stops,
                       struct error *error)
{
    struct report report;

    if (!try_recurrence(task, &always, &report, error))
        return false;
    *stops = report.verdict.outcome == OUTCOME_RECOVERED && !report.verdict.findings.count &&
             report.verdict.has_kept &&
             run_faults_fired(report.evidence.run) > run_faults_fired(recurring->evidence.run);
    return true;
}

/*
 * One fault cannot tell an object that the recovery makes once from one that it makes every time.
 * So the site is failed again and again, and a run that settles this takes the place of the first.
 * What a shortage's run has only kept is left to the single fault's trial.
 */
static bool follow_up(const struct task *task, struct report *report, struct error *error)
{
    const struct verdict *verdict = &report->verdict;
    struct report again;

    if (verdict->findings.count
            ? !verdict->has_uncertain_leak || count_leaks(verdict) < verdict->findings.count
            : !verdict->has_kept || task->trial->way == WAY_SHORTAGE)
        return true;
    for (size_t i = 0; i < COUNT_OF(recurrences); i++) {
        if (!try_recurrence(task, &recurrences[i], &again, error))
            return false;
        if (run_faults_fired(again.evidence.run) < 2 || again.verdict.outcome != OUTCOME_RECOVERED)
            continue;

        bool recurs = !verdict->findings.count && count_leaks(&again.verdict);
        bool stops = false;
        if (recurs && !try_always(task, &again, &stops, error))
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

/* Returns the record of the trial's run, on one line. */
static const char *record_text(const struct trial *trial, const struct report *report)
{
    json_object *object = new_object();

    add_number(object, "seed", trial->seed);
    if (trial->target) {
        add_number(object, "site", trial->target->number);
        add_number(object, "nth", trial->nth);
        add_text(object, "way", way_names[trial->way]);
        add_flag(object, "persistent", trial->way == WAY_PERSISTENT);
    }
    add_flag(object, "forked", report->evidence.run->forked);
    record_write(object, report);
    if (!trial->target && report->verdict.findings.count)
        add_shared(get_object(object, "details"), "named_faults",
                   replay_name_faults(&report->evidence));
    return finish_object(object, JSON_C_TO_STRING_PLAIN);
}

static bool was_disturbed(const struct task *task, const struct report *report)
{
    const struct multi_run *multi_run = task->multi_run;

    return task->is_beside_others && multi_run->options.jobs == JOBS_AUTO &&
           (interference_in_run(report) ||
            interference_in_files(&multi_run->runner, &multi_run->temporaries));
}

void multi_run_go_alone(struct multi_run *multi_run)
{
    multi_run->jobs = jobs_just_one(NULL);
    multi_run->report->jobs = multi_run->report->cards = 1;
}

static bool carry_out(void *data, unsigned slot, const char **result, struct error *error)
{
    struct task *task = data;
    const struct trial *trial = task->trial;
    const struct trial *peer = trial->peer;
    struct report report;

    task->slot = slot;
    if (peer) {
        if (!try_rules(task, peer, peer->rules, format("%s-peer", trial->name), &report, error))
            return false;
        task->peer = report.evidence.run;
    }
    if (!try_rules(task, trial, trial->rules, trial->name, &report, error) ||
        (trial->target && trial->way != WAY_PERSISTENT && !follow_up(task, &report, error)))
        return false;
    *result = was_disturbed(task, &report) ? DISTURBED : record_text(trial, &report);
    return true;
}

static bool start(struct multi_run *multi_run, struct workers *workers, struct trial *trial,
                  bool is_beside_others, struct error *error)
{
    struct task *task = NEW(struct task);

    *task = (struct task){multi_run, trial, .is_beside_others = is_beside_others};
    return trial->record || workers_start(workers, carry_out, task, error);
}

static bool collect(struct multi_run *multi_run, struct workers *workers, struct progress *progress,
                    struct error *error)
{
    void *task = NULL;
    char *text = NULL;
    bool done = workers_collect(workers, &task, &text, error);

    if (!done || !task)
        return done;

    struct trial *trial = ((struct task *)task)->trial;
    if (same(text, DISTURBED)) {
        free(text);
        multi_run_go_alone(multi_run);
        return true;
    }
    multi_run->has_overlapped |= ((struct task *)task)->is_beside_others;
    done = trial_take_record(trial, text);
    free(text);
    if (!done)
        return FAIL(error, EXIT_INTERNAL, "the result of a run cannot be read");
    if (!progress)
        return true;
    progress->done++;
    progress->failed += trial->record->findings.count > 0;
    return checkpoint_add(&multi_run->checkpoint, trial, error);
}

/* It starts no more runs once the number of jobs has changed. */
static bool perform_with_jobs(struct multi_run *multi_run, const trial_list *trials,
                              struct progress *progress, struct error *error)
{
    size_t jobs = multi_run->jobs.devices.count;
    uint64_t deadline = progress && progress->deadline ? progress->deadline : UINT64_MAX;
    uint64_t started_at = now();
    struct workers workers = {0};
    bool is_parallel = trials->count > 1 && jobs > 1;
    bool done = signals_check(error);

    for (size_t next = 0; done;) {
        bool has_more =
            next < trials->count && (now() < deadline || (progress && !progress->done && !next));

        if (has_more && workers.busy < jobs && jobs == multi_run->jobs.devices.count) {
            done = start(multi_run, &workers, trials->items[next++], is_parallel, error);
            continue;
        }
        if (!workers.busy)
            break;
        done = collect(multi_run, &workers, progress, error);
        if (progress)
            progress_show(progress);
    }
    workers_stop(&workers);
    multi_run->report->time_in_trials += progress ? now() - started_at : 0;
    return undo_restore(&multi_run->runner.undo, multi_run->runner.undo.of_runs, error) && done;
}

bool multi_run_perform(struct multi_run *multi_run, const trial_list *trials,
                       struct progress *progress, struct error *error)
{
    size_t jobs = multi_run->jobs.devices.count;

    return perform_with_jobs(multi_run, trials, progress, error) &&
           (jobs == multi_run->jobs.devices.count ||
            perform_with_jobs(multi_run, trials, progress, error));
}

bool multi_run_complete(struct multi_run *multi_run, const trial_list *trials, struct error *error)
{
    struct progress progress = {.total = trials->count};

    FOR_EACH (trial, *trials) {
        progress.done += (*trial)->record != NULL;
        progress.failed += (*trial)->record && (*trial)->record->findings.count;
    }
    progress_start(&progress);

    bool done = multi_run_perform(multi_run, trials, &progress, error);
    progress_end(&progress);
    return done;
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
    trial_list again = {0};

    FOR_EACH (trial, multi_run->report->trials) {
        if ((*trial)->record && !(*trial)->is_isolated && needs_redo(*trial)) {
            (*trial)->record = NULL;
            PUSH(again, *trial);
        }
    }
    return !again.count || multi_run_complete(multi_run, &again, error);
}
