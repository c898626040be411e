#include "harness/campaign/shortcuts.h"

#include <stdlib.h>

#include "common/clock.h"
#include "harness/campaign/workers.h"
#include "harness/process/environment.h"
#include "harness/verdict/judge.h"
#include "harness/verdict/likeness.h"

enum {
    /* The first may use something up that the origin made, as by renaming a file. */
    FORKED_CHECKS = 2,
    CHECKS_SIDE_BY_SIDE = 2,
};

/* A last run removes the files that the others were made to leave. */
static bool retire_origin(struct series *series, struct error *error)
{
    bool done = true;

    if (series_origin(series) && series->spared && !series->origin.is_ending) {
        series->origin.is_ending = true;
        done = runner_repeat(&series->runner, &(struct manner){.origin = &series->origin},
                             "forked-last", &(struct evidence){0}, error);
    }
    origin_dismiss(&series->origin);
    return done;
}

static bool stop_forking(struct series *series, const char *reason, struct error *error)
{
    fprintf(stderr, "cufault: each run starts afresh, because %s\n", reason);
    series->report->forks = false;
    series->report->why_not_forked = reason;
    return retire_origin(series, error);
}

static bool is_usable(const struct runner *runner, const struct run *baseline)
{
    return verdict_baseline_is_usable(runner->campaign->plan, baseline);
}

/* One that fails, perhaps on a file that the origin still holds, replaces no earlier one. */
static bool renew_second_baseline(struct runner *runner, struct error *error)
{
    const struct run *earlier = runner->second_baseline;

    if (!runner_second_baseline(runner, error))
        return false;
    if (!is_usable(runner, runner->second_baseline))
        runner->second_baseline = earlier;
    return true;
}

/*
 * Sets `*obstacle` if a forked run is not like the baseline. A second baseline then tells whether
 * the program varies by itself.
 */
static bool check_forked(struct series *series, bool by_calls, struct evidence *evidence,
                         const char **obstacle, struct error *error)
{
    struct runner *runner = &series->runner;

    if (!runner_repeat(runner, &(struct manner){.origin = &series->origin}, "forked-check",
                       evidence, error))
        return false;

    const char *difference = likeness_difference(evidence, by_calls);
    series->spared = evidence->run->spared ? evidence->run->spared : series->spared;
    if (difference && !evidence->run->timed_out) {
        if (!renew_second_baseline(runner, error))
            return false;
        evidence->second_baseline = runner->second_baseline;
        difference = likeness_difference(evidence, by_calls);
    }
    if (!evidence->run->forked)
        *obstacle = "the process to fork from has gone";
    else if (difference)
        *obstacle = format("a forked run with no faults is not like the baseline: %s", difference);
    return true;
}

/* Sets `*sample` to a forked run with no faults, if forking is sound. */
static bool try_forking(struct series *series, const struct run **sample, struct error *error)
{
    const char *obstacle = NULL;
    struct evidence evidence = {0};

    fputs("cufault: starting a run to fork from\n", stderr);
    if (!runner_make_origin(&series->runner, &series->origin, &obstacle, error))
        return false;
    if (obstacle)
        obstacle = format("the program cannot be forked: %s", obstacle);
    for (int i = 0; i < FORKED_CHECKS && !obstacle; i++)
        if (!check_forked(series, true, &evidence, &obstacle, error))
            return false;
    if (obstacle)
        return stop_forking(series, obstacle, error);
    series->report->forks = true;
    *sample = evidence.run;
    return true;
}

static bool check_in_worker(void *task, unsigned slot, const char **result, struct error *error)
{
    struct series *series = task;
    struct manner manner = {.origin = series_origin(series),
                            .devices = series->jobs.devices.items[slot]};
    struct evidence evidence;

    if (!runner_repeat(&series->runner, &manner, format("check-%u", slot + 1), &evidence, error))
        return false;

    const char *difference = likeness_difference(&evidence, false);
    *result = difference ? difference : "";
    return true;
}

/* Programs that listen on a port, or keep a file under a fixed name, cannot run side by side. */
static bool check_side_by_side(struct series *series, struct error *error)
{
    struct workers workers = {0};
    const char *difference = NULL;
    bool done = true;

    while (done && (workers.busy < CHECKS_SIDE_BY_SIDE || workers.busy < series->jobs.cards))
        done = workers_start(&workers, check_in_worker, series, error);
    while (done && workers.busy) {
        void *task = NULL;
        char *text = NULL;

        done = workers_collect(&workers, &task, &text, error);
        difference = text && *text ? format("%s", text) : difference;
        free(text);
    }
    workers_stop(&workers);
    if (difference)
        series->jobs = jobs_just_one(format(
            "a run with no faults, beside another, is not like the baseline: %s", difference));
    return done;
}

static bool choose_jobs(struct series *series, struct error *error)
{
    const struct runner *runner = &series->runner;
    const struct plan *plan = runner->campaign->plan;
    struct series_report *report = series->report;

    series->jobs = jobs_choose(series->options.jobs, plan, runner->baseline, &runner->tenant.survey,
                               environment_devices(plan));
    if (series->jobs.devices.count > 1 && !check_side_by_side(series, error))
        return false;
    report->jobs = (unsigned)series->jobs.devices.count;
    report->cards = series->jobs.cards;
    report->job_limit = series->jobs.limit;
    if (report->job_limit)
        fprintf(stderr, "cufault: %s at a time, because %s\n", format_count(report->jobs, "run"),
                report->job_limit);
    return true;
}

bool shortcuts_choose(struct series *series, struct error *error)
{
    struct runner *runner = &series->runner;
    const struct run *sample = NULL;

    if (series->options.may_fork && !try_forking(series, &sample, error))
        return false;
    /* Otherwise each worker whose run prints something else would run one for itself. */
    runner->second_baseline = runner->second_baseline ? runner->second_baseline : sample;
    if (!runner->second_baseline && !runner_second_baseline(runner, error))
        return false;
    if (!is_usable(runner, runner->second_baseline))
        series_give_up(series, runner->second_baseline);
    else if (!choose_jobs(series, error))
        return false;
    series->report->start_up = now() - series->started_at;
    return true;
}

static bool was_forked(const struct summary *summary)
{
    return summary->forked;
}

bool shortcuts_abandon_origin(struct series *series, const char *reason, struct error *error)
{
    return stop_forking(series, reason, error) && checkpoint_clear(&series->checkpoint, error) &&
           series_redo(series, was_forked, error);
}

static bool has_wrong_output(const struct summary *summary)
{
    FOR_EACH (finding, summary->findings)
        if (same(finding->sign.name, "wrong-output"))
            return true;
    return false;
}

/* A line with the time in it may have been the same in two baselines that ran close together. */
static bool review_output(struct series *series, struct error *error)
{
    struct runner *runner = &series->runner;
    struct evidence evidence = {.plan = runner->campaign->plan,
                                .baseline = runner->baseline,
                                .second_baseline = runner->second_baseline};
    bool matters = false;

    FOR_EACH (trial, series->report->trials)
        matters |= (*trial)->summary && has_wrong_output((*trial)->summary);
    if (!matters)
        return true;
    if (!renew_second_baseline(runner, error))
        return false;
    evidence.run = runner->second_baseline;
    return !likeness_difference(&evidence, false) || series_redo(series, has_wrong_output, error);
}

bool shortcuts_review(struct series *series, struct error *error)
{
    const char *obstacle = NULL;

    /* Runs that start afresh may need the names of the origin's files. */
    series->origin.is_ending = series->spared != NULL;
    if (series->report->forks &&
        !check_forked(series, false, &(struct evidence){0}, &obstacle, error))
        return false;
    if (series->origin.is_ending)
        origin_dismiss(&series->origin);
    if (obstacle &&
        !shortcuts_abandon_origin(series, format("after the faulted runs, %s", obstacle), error))
        return false;
    return review_output(series, error);
}
