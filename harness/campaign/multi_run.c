#include "harness/campaign/multi_run.h"

#include <stdlib.h>

#include "common/clock.h"
#include "harness/campaign/caps.h"
#include "harness/campaign/fingerprint.h"
#include "harness/campaign/trial.h"
#include "harness/campaign/workers.h"
#include "harness/process/signals.h"
#include "harness/util/escape.h"
#include "harness/util/files.h"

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
    report->overview = overview_begin(campaign->plan->seeks_races ? "races"
                                      : is_sweep                  ? "sweep"
                                                                  : "stress",
                                      campaign->command, campaign->plan);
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

void multi_run_go_alone(struct multi_run *multi_run)
{
    multi_run->jobs = jobs_just_one(NULL);
    multi_run->report->jobs = multi_run->report->cards = 1;
}

static bool start(struct multi_run *multi_run, struct workers *workers, struct trial *trial,
                  bool is_beside_others, struct error *error)
{
    struct trial_task *task = NEW(struct trial_task);

    *task = (struct trial_task){
        &multi_run->runner,
        multi_run_fork_server(multi_run),
        &multi_run->jobs,
        trial,
        .baseline_sites = &multi_run->baseline_sites,
        .cuts_loops = multi_run->cuts_loops,
        .is_beside_others = is_beside_others,
        .temporaries = multi_run->options.jobs == JOBS_AUTO ? &multi_run->temporaries : NULL};
    return trial->record || workers_start(workers, trial_carry_out, task, error);
}

void multi_run_announce(struct multi_run *multi_run, const struct trial *trial,
                        struct progress *progress)
{
    const struct recorded_finding *worst = NULL;

    FOR_EACH (finding, trial->record->findings) {
        if (!table_get(&multi_run->announced, finding->key.site) &&
            !table_get(&multi_run->announced, finding->key.cause) &&
            (!worst || finding->severity > worst->severity))
            worst = finding;
        table_set(&multi_run->announced, finding->key.site, multi_run);
        table_set(&multi_run->announced, finding->key.cause, multi_run);
    }
    if (!worst)
        return;
    progress_make_room(progress);
    fprintf(stderr, "cufault: found, to be confirmed: %s%s%s\n", worst->title,
            worst->place ? " at " : "", worst->place ? one_line(worst->place) : "");
}

static bool collect(struct multi_run *multi_run, struct workers *workers, struct progress *progress,
                    struct error *error)
{
    void *task = NULL;
    char *text = NULL;
    bool done = workers_collect(workers, &task, &text, error);

    if (!done || !task)
        return done;

    struct trial *trial = ((struct trial_task *)task)->trial;
    if (same(text, DISTURBED)) {
        free(text);
        multi_run_go_alone(multi_run);
        return true;
    }
    multi_run->has_overlapped |= ((struct trial_task *)task)->is_beside_others;
    done = trial_take_record(trial, text);
    free(text);
    if (!done)
        return FAIL(error, EXIT_INTERNAL, "the result of a run cannot be read");
    if (!progress)
        return true;
    progress->done++;
    progress->failed += trial->record->findings.count > 0;
    if (multi_run->report->is_sweep && !trial->record->wants_repeats)
        multi_run_announce(multi_run, trial, progress);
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

bool multi_run_complete(struct multi_run *multi_run, const trial_list *trials, uint64_t deadline,
                        struct error *error)
{
    struct progress progress = {.total = trials->count, .deadline = deadline};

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
    **copy = trial_as_recorded(trial);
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
    multi_run->redone += again.count;
    return !again.count || multi_run_complete(multi_run, &again, 0, error);
}
