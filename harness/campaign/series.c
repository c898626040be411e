#include "harness/campaign/series.h"

#include <stdlib.h>

#include "common/clock.h"
#include "harness/campaign/caps.h"
#include "harness/campaign/fingerprint.h"
#include "harness/campaign/trial.h"
#include "harness/campaign/workers.h"
#include "harness/process/signals.h"
#include "harness/report/json_values.h"

struct task {
    struct series *series;
    struct trial *trial;
    bool is_beside_others;
};

bool series_open(struct series *series, const struct campaign *campaign,
                 struct series_options options, struct series_report *report, struct error *error)
{
    *series = (struct series){
        .runner = {.campaign = campaign, .type = CAMPAIGN_SERIES, .has_jobs = options.jobs > 1},
        .options = options,
        .report = report,
        .checkpoint.file = -1,
        .origin.keeper.socket = -1,
        .jobs = jobs_just_one(NULL),
        .cuts_loops = true,
        .started_at = now(),
    };
    report->overview =
        overview_begin(report->is_sweep ? "sweep" : "stress", campaign->command, campaign->plan);
    report->shard = options.shard;
    signals_catch();
    return runner_open(&series->runner, error);
}

const struct origin *series_origin(const struct series *series)
{
    return series->origin.state.run ? &series->origin : NULL;
}

void series_give_up(struct series *series, const struct run *baseline)
{
    report_list reports = {0};

    series->runner.baseline = baseline;
    series->report->bad_baseline = runner_give_up(&series->runner);
    PUSH(reports, series->report->bad_baseline);
    series->report->overview = reports_overview(series->report->overview.mode, &reports);
}

bool series_baseline(struct series *series, struct error *error)
{
    struct runner *runner = &series->runner;

    if (!caps_check(&runner->campaign->plan->memory, &runner->tenant.survey, error) ||
        !runner_baseline(runner, error))
        return false;
    input_seal(&runner->input);
    series->report->overview.device = runner->baseline->device;
    if (series->report->shard.count)
        series->report->files = fingerprint_files(runner->baseline);
    if (!runner_can_go_on(runner))
        series_give_up(series, runner->baseline);
    return true;
}

static void note_method(const struct series *series)
{
    struct series_report *report = series->report;
    struct overview *overview = &report->overview;

    if (report->forks && series->origin.lost_threads)
        PUSH(overview->unchecked,
             format("the work of %s that began before CUDA did; --no-fork keeps them",
                    format_count((uint64_t)series->origin.lost_threads, "thread")));
    if (report->forks && series->origins_file && report->jobs > 1)
        PUSH(overview->unchecked, format("what runs do to each other through %s, which they share; "
                                         "--no-fork gives each its own",
                                         series->origins_file));
    overview->duration = now() - series->started_at;
}

bool series_close(struct series *series, bool done, struct error *error)
{
    series->report->was_interrupted = !done && error->signal && series->runner.baseline;
    checkpoint_close(&series->checkpoint);

    bool is_clean = runner_dismiss_origin(&series->runner, &series->origin, error);
    is_clean &= runner_close(&series->runner, error);
    signals_restore();
    if (!series->report->bad_baseline)
        note_method(series);
    return is_clean && (done || series->report->was_interrupted);
}

static json_object *describe(const struct trial *trial)
{
    json_object *object = new_object();

    add_number(object, "seed", trial->seed);
    if (trial->target) {
        add_number(object, "site", trial->target->number);
        add_number(object, "nth", trial->nth);
        add_flag(object, "persistent", trial->is_persistent);
    }
    return object;
}

static bool carry_out(void *data, unsigned slot, const char **result, struct error *error)
{
    const struct task *task = data;
    struct series *series = task->series;
    struct manner fast = {series_origin(series), series->jobs.devices.items[slot],
                          series->cuts_loops, task->is_beside_others, NULL};
    struct report report;

    if (!trial_perform(&series->runner, task->trial,
                       task->trial->was_careful ? (struct manner){0} : fast, &report, error))
        return false;
    *result = summary_text(summary_of(&report, describe(task->trial)));
    return true;
}

static bool take_result(struct series *series, struct trial *trial, const char *text,
                        struct progress *progress, struct error *error)
{
    trial->summary = summary_parse(text);
    if (!trial->summary)
        return FAIL(error, EXIT_INTERNAL, "the result of a run cannot be read");
    if (!progress)
        return true;
    progress->done++;
    progress->failed += trial->summary->findings.count > 0;
    return checkpoint_add(&series->checkpoint, trial->name, text, error);
}

static bool collect(struct series *series, struct workers *workers, struct progress *progress,
                    struct error *error)
{
    void *task = NULL;
    char *text = NULL;
    bool done = workers_collect(workers, &task, &text, error) &&
                (!task || take_result(series, ((struct task *)task)->trial, text, progress, error));

    free(text);
    if (progress)
        progress_show(progress);
    return done;
}

static bool start(struct series *series, struct workers *workers, struct trial *trial,
                  bool is_beside_others, struct error *error)
{
    struct task *task = NEW(struct task);

    *task = (struct task){series, trial, is_beside_others};
    return trial->summary || workers_start(workers, carry_out, task, error);
}

bool series_run(struct series *series, const trial_list *trials, struct progress *progress,
                struct error *error)
{
    uint64_t deadline = progress && progress->deadline ? progress->deadline : UINT64_MAX;
    uint64_t started_at = now();
    struct workers workers = {0};
    bool is_parallel = trials->count > 1 && series->jobs.devices.count > 1;
    bool done = signals_check(error);

    for (size_t next = 0; done;) {
        bool has_more =
            next < trials->count && (now() < deadline || (progress && !progress->done && !next));

        if (has_more && workers.busy < series->jobs.devices.count)
            done = start(series, &workers, trials->items[next++], is_parallel, error);
        else if (workers.busy)
            done = collect(series, &workers, progress, error);
        else
            break;
    }
    workers_stop(&workers);
    series->report->time_in_trials += progress ? now() - started_at : 0;
    return undo_restore(&series->runner.undo, series->runner.undo.of_runs, error) && done;
}

bool series_repeat(struct series *series, const struct trial *trial, bool careful,
                   struct trial **copy, struct error *error)
{
    trial_list trials = {0};

    *copy = NEW(struct trial);
    **copy = *trial;
    (*copy)->name = format("%s-%s", trial->name, careful ? "afresh" : "again");
    (*copy)->summary = NULL;
    (*copy)->was_careful = careful;
    PUSH(trials, *copy);
    return series_run(series, &trials, NULL, error);
}

bool series_redo(struct series *series, bool (*is_doubtful)(const struct trial *trial),
                 struct error *error)
{
    struct progress progress = {0};
    trial_list again = {0};

    FOR_EACH (trial, series->report->trials) {
        if ((*trial)->summary && !(*trial)->was_careful && is_doubtful(*trial)) {
            (*trial)->summary = NULL;
            PUSH(again, *trial);
        }
    }
    if (!again.count)
        return true;
    progress.total = again.count;
    progress_start(&progress);

    bool done = series_run(series, &again, &progress, error);
    progress_end(&progress);
    return done;
}
