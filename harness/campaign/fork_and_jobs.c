#include "harness/campaign/fork_and_jobs.h"

#include <stdlib.h>

#include "common/clock.h"
#include "harness/campaign/interference.h"
#include "harness/campaign/recheck.h"
#include "harness/campaign/workers.h"
#include "harness/files/restore.h"
#include "harness/process/environment.h"
#include "harness/verdict/baseline_diff.h"
#include "harness/verdict/result_diff.h"

enum {
    SECOND_TRIES = 2,

    /*
     * There are two, since the first forked run may use something up that the fork server has made,
     * as by renaming a file.
     */
    FORKED_CHECKS = 2,
    CHECKS_SIDE_BY_SIDE = 2,
};

static bool stop_forking(struct multi_run *multi_run, const char *reason, struct error *error)
{
    fprintf(stderr, "cufault: each run starts afresh, because %s\n", reason);
    multi_run->report->forks = false;
    multi_run->report->why_not_forked = reason;
    return runner_stop_fork_server(&multi_run->runner, &multi_run->fork_server, error);
}

static bool run_forked(struct multi_run *multi_run, struct evidence *evidence, struct error *error)
{
    struct job job = runner_job(&multi_run->runner, NULL, "forked-check");

    job.fork_server = &multi_run->fork_server;
    return runner_repeat(&multi_run->runner, job, evidence, error);
}

/*
 * Sets `*obstacle` if forked runs are not like the baseline. A different result may be mere chance.
 * So it only counts if fresh runs do not vary in that way, and it comes again in another forked
 * run.
 */
static bool check_forked(struct multi_run *multi_run, bool by_calls, const char **obstacle,
                         struct error *error)
{
    struct runner *runner = &multi_run->runner;
    struct evidence evidence;

    if (!run_forked(multi_run, &evidence, error))
        return false;

    const struct run *first = evidence.run;
    const char *difference = baseline_diff(&evidence, by_calls);
    for (size_t i = 0;
         difference && !baseline_diff_in_end(&evidence) && runner_may_repeat(runner, i); i++) {
        if (!recheck_add_repeat(multi_run,
                                baseline_diff(&evidence, false) ? REPEAT_DISTURBED : REPEAT_AFRESH,
                                &(bool){false}, error))
            return false;
        evidence.repeats = runner->repeats;
        difference = baseline_diff(&evidence, by_calls);
    }
    if (difference && !baseline_diff_in_end(&evidence)) {
        if (!run_forked(multi_run, &evidence, error))
            return false;
        difference = baseline_diff(&evidence, by_calls);
    }
    if (!evidence.run->forked)
        *obstacle = "the process to fork from has gone";
    else if (difference)
        *obstacle = format("a forked run with no faults is not like the baseline: %s", difference);
    else
        PUSH(runner->repeats, first);
    return true;
}

static bool try_forking(struct multi_run *multi_run, struct error *error)
{
    struct job job = runner_job(&multi_run->runner, NULL, "origin");
    const char *obstacle = NULL;

    job.undo_folder = multi_run->runner.undo.of_fork_server;
    fputs("cufault: starting a run to fork from\n", stderr);
    if (!execute_as_fork_server(&job, &multi_run->fork_server, &obstacle, error))
        return false;
    if (obstacle)
        obstacle = format("the program cannot be forked: %s", obstacle);
    for (int i = 0; i < FORKED_CHECKS && !obstacle; i++)
        if (!check_forked(multi_run, true, &obstacle, error))
            return false;
    if (obstacle)
        return stop_forking(multi_run, obstacle, error);
    multi_run->report->forks = true;
    multi_run->fork_server_file = undo_find_made(multi_run->runner.undo.of_fork_server);
    return true;
}

static bool check_in_worker(void *task, unsigned slot, const char **result, struct error *error)
{
    struct multi_run *multi_run = task;
    struct job job = runner_job(&multi_run->runner, NULL, format("check-%u", slot + 1));
    struct evidence evidence;

    job.fork_server = multi_run_fork_server(multi_run);
    job.devices = multi_run->jobs.devices.items[slot];
    job.is_beside_others = true;
    if (!runner_repeat(&multi_run->runner, job, &evidence, error))
        return false;

    json_object *message = new_object();
    add_text(message, "difference", baseline_diff(&evidence, false));
    add_flag(message, "is_in_end", baseline_diff_in_end(&evidence) != NULL);
    *result = finish_object(message, JSON_C_TO_STRING_PLAIN);
    return true;
}

/* Sets `*worst` to the message of the run that differed most from the baseline, or to NULL. */
static bool run_side_by_side(struct multi_run *multi_run, json_object **worst, struct error *error)
{
    struct workers workers = {0};
    bool is_automatic = multi_run->options.jobs == JOBS_AUTO;
    size_t count = is_automatic ? multi_run->jobs.devices.count
                                : max_u64(CHECKS_SIDE_BY_SIDE, multi_run->jobs.cards);
    bool done = true;

    *worst = NULL;
    while (done && workers.busy < count)
        done = workers_start(&workers, check_in_worker, multi_run, error);
    while (done && workers.busy) {
        void *task = NULL;
        char *text = NULL;

        done = workers_collect(&workers, &task, &text, error);

        json_object *message = keep_object(parse_object(text));
        if (get_text(message, "difference", NULL) && !get_flag(*worst, "is_in_end"))
            *worst = message;
        free(text);
    }
    workers_stop(&workers);
    multi_run->temporaries = interference_find_temporaries(&multi_run->runner);
    if (is_automatic && interference_in_files(&multi_run->runner, &multi_run->temporaries)) {
        multi_run_go_alone(multi_run);
        *worst = NULL;
    }
    return undo_restore(&multi_run->runner.undo, multi_run->runner.undo.of_runs, error) && done;
}

/* Programs that listen on a port, or take a lock, cannot run side by side. */
static bool check_side_by_side(struct multi_run *multi_run, struct error *error)
{
    json_object *worst;
    bool done = run_side_by_side(multi_run, &worst, error);

    /* If the runs ended alike, they differ in their results, which may vary by themselves. */
    for (int i = 0; done && i < SECOND_TRIES && worst && !get_flag(worst, "is_in_end"); i++)
        done = recheck_variation(multi_run, &(bool){false}, error) &&
               run_side_by_side(multi_run, &worst, error);
    if (worst)
        multi_run->jobs = jobs_just_one(
            format("a run with no faults, beside another, is not like the baseline: %s",
                   get_text(worst, "difference", "")));
    return done;
}

/* Runs that write one file at once would read and judge each other's work. */
static const char *find_shared_file(const struct runner *runner)
{
    FOR_EACH (file, runner->baseline->written)
        FOR_EACH (repeat, runner->repeats)
            if (written_counterpart(runner->baseline, file, *repeat) &&
                file_is_compared(&runner->campaign->plan->expect, file->path))
                return file->path;
    return NULL;
}

static unsigned wanted_jobs(const struct multi_run *multi_run, uint64_t runs)
{
    const struct runner *runner = &multi_run->runner;

    if (multi_run->options.jobs != JOBS_AUTO)
        return multi_run->options.jobs;
    return interference_is_likely(runner)
               ? 1
               : jobs_for_host(machine_measure(""), multi_run->baseline_usage,
                               runner->campaign->plan, runner->baseline, runs);
}

static bool choose_jobs(struct multi_run *multi_run, uint64_t runs, struct error *error)
{
    const struct runner *runner = &multi_run->runner;
    const struct plan *plan = runner->campaign->plan;
    struct multi_run_report *report = multi_run->report;
    const char *shared = find_shared_file(runner);

    multi_run->jobs = jobs_choose(wanted_jobs(multi_run, runs), plan, runner->baseline,
                                  &runner->gpu_helper.survey, environment_devices(plan));
    if (multi_run->jobs.devices.count > 1 && shared)
        multi_run->jobs = jobs_just_one(format(
            "every run writes %s; name it under 'ignore_files' if that does no harm", shared));
    if (multi_run->jobs.devices.count > 1 && !check_side_by_side(multi_run, error))
        return false;
    report->jobs = (unsigned)multi_run->jobs.devices.count;
    report->cards = multi_run->jobs.cards;
    report->job_limit = multi_run->options.jobs == JOBS_AUTO ? NULL : multi_run->jobs.limit;
    if (report->job_limit)
        fprintf(stderr, "cufault: %s at a time, because %s\n", format_count(report->jobs, "run"),
                report->job_limit);
    return true;
}

bool fork_and_jobs_choose(struct multi_run *multi_run, uint64_t runs, struct error *error)
{
    struct runner *runner = &multi_run->runner;
    const struct run *second = NULL;

    if (multi_run->options.may_fork && !try_forking(multi_run, error))
        return false;
    /* The first repeat shows that the command can be repeated, and which files each run writes. */
    if (!runner->repeats.count && !runner_another_baseline(runner, false, &second, error))
        return false;
    if (multi_run_gives_up(multi_run, second))
        return true;
    if (second)
        PUSH(runner->repeats, second);

    bool done = choose_jobs(multi_run, runs, error);
    multi_run->report->start_up = now() - multi_run->started_at;
    return done;
}

static bool was_forked(const struct trial *trial)
{
    return trial->record->forked;
}

bool fork_abandon(struct multi_run *multi_run, const char *reason, struct error *error)
{
    return stop_forking(multi_run, reason, error) &&
           checkpoint_clear(&multi_run->checkpoint, error) &&
           multi_run_redo(multi_run, was_forked, error);
}

static bool is_any(const struct trial *trial)
{
    (void)trial;
    return true;
}

bool jobs_abandon(struct multi_run *multi_run, const char *reason, struct error *error)
{
    fprintf(stderr, "cufault: repeating the runs one at a time, because %s\n", reason);
    multi_run_go_alone(multi_run);
    multi_run->has_overlapped = false;
    return checkpoint_clear(&multi_run->checkpoint, error) &&
           multi_run_redo(multi_run, is_any, error);
}

bool fork_check_again(struct multi_run *multi_run, struct error *error)
{
    const char *obstacle = NULL;

    if (multi_run_fork_server(multi_run) && !check_forked(multi_run, false, &obstacle, error))
        return false;
    if (obstacle)
        return fork_abandon(multi_run, format("after the faulted runs, %s", obstacle), error);
    /* Runs that start afresh may want to make files that the fork server still has. */
    return !multi_run->fork_server_file ||
           runner_stop_fork_server(&multi_run->runner, &multi_run->fork_server, error);
}
