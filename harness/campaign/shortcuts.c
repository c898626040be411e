#include "harness/campaign/shortcuts.h"

#include <stdlib.h>

#include "common/clock.h"
#include "harness/campaign/review.h"
#include "harness/campaign/workers.h"
#include "harness/files/undo_records.h"
#include "harness/process/environment.h"
#include "harness/verdict/counterparts.h"
#include "harness/verdict/judge.h"
#include "harness/verdict/likeness.h"
#include "harness/verdict/products.h"

enum {
    SECOND_TRIES = 2,

    /* The first forked run may use up something that the process to fork from has made. */
    FORKED_CHECKS = 2,
    CHECKS_SIDE_BY_SIDE = 2,
};

static bool stop_forking(struct series *series, const char *reason, struct error *error)
{
    fprintf(stderr, "cufault: each run starts afresh, because %s\n", reason);
    series->report->forks = false;
    series->report->why_not_forked = reason;
    return runner_dismiss_origin(&series->runner, &series->origin, error);
}

static bool run_forked(struct series *series, struct evidence *evidence, struct error *error)
{
    return runner_repeat(&series->runner, &(struct manner){.origin = &series->origin},
                         "forked-check", evidence, error);
}

/*
 * Sets `*obstacle` if forked runs are not like the baseline. A result may only vary by itself, so
 * it counts if fresh runs do not explain it, and it comes again in another forked run.
 */
static bool check_forked(struct series *series, bool by_calls, const char **obstacle,
                         struct error *error)
{
    struct runner *runner = &series->runner;
    struct evidence evidence;

    if (!run_forked(series, &evidence, error))
        return false;

    const struct run *first = evidence.run;
    const char *difference = likeness_difference(&evidence, by_calls);
    for (size_t i = 0; difference && !likeness_of_end(&evidence) && runner_may_repeat(runner, i);
         i++) {
        if (!review_add_repeat(
                series, likeness_difference(&evidence, false) ? REPEAT_DISTURBED : REPEAT_AFRESH,
                &(bool){false}, error))
            return false;
        evidence.repeats = runner->repeats;
        difference = likeness_difference(&evidence, by_calls);
    }
    if (difference && !likeness_of_end(&evidence)) {
        if (!run_forked(series, &evidence, error))
            return false;
        difference = likeness_difference(&evidence, by_calls);
    }
    if (!evidence.run->forked)
        *obstacle = "the process to fork from has gone";
    else if (difference)
        *obstacle = format("a forked run with no faults is not like the baseline: %s", difference);
    else
        PUSH(runner->repeats, first);
    return true;
}

static bool try_forking(struct series *series, struct error *error)
{
    const char *obstacle = NULL;

    fputs("cufault: starting a run to fork from\n", stderr);
    if (!runner_make_origin(&series->runner, &series->origin, &obstacle, error))
        return false;
    if (obstacle)
        obstacle = format("the program cannot be forked: %s", obstacle);
    for (int i = 0; i < FORKED_CHECKS && !obstacle; i++)
        if (!check_forked(series, true, &obstacle, error))
            return false;
    if (obstacle)
        return stop_forking(series, obstacle, error);
    series->report->forks = true;
    series->origins_file = undo_find_made(series->runner.undo.of_origin);
    return true;
}

static bool check_in_worker(void *task, unsigned slot, const char **result, struct error *error)
{
    struct series *series = task;
    struct manner manner = {.origin = series_origin(series),
                            .devices = series->jobs.devices.items[slot],
                            .is_beside_others = true};
    struct evidence evidence;

    if (!runner_repeat(&series->runner, &manner, format("check-%u", slot + 1), &evidence, error))
        return false;

    const char *difference = likeness_difference(&evidence, false);
    *result = difference ? format("%d%s", !likeness_of_end(&evidence), difference) : "";
    return true;
}

/* A difference starts with the digit 1 if it is only in the results, and otherwise with 0. */
static bool run_side_by_side(struct series *series, const char **difference, struct error *error)
{
    struct workers workers = {0};
    bool done = true;

    *difference = NULL;
    while (done && (workers.busy < CHECKS_SIDE_BY_SIDE || workers.busy < series->jobs.cards))
        done = workers_start(&workers, check_in_worker, series, error);
    while (done && workers.busy) {
        void *task = NULL;
        char *text = NULL;

        done = workers_collect(&workers, &task, &text, error);
        if (text && *text && !starts_with(*difference, "0"))
            *difference = format("%s", text);
        free(text);
    }
    workers_stop(&workers);
    return undo_restore(&series->runner.undo, series->runner.undo.of_runs, error) && done;
}

/* Programs that listen on a port, or take a lock, cannot run side by side. */
static bool check_side_by_side(struct series *series, struct error *error)
{
    const char *difference = NULL;
    bool done = run_side_by_side(series, &difference, error);

    for (int i = 0; done && i < SECOND_TRIES && starts_with(difference, "1"); i++)
        done = review_variation(series, &(bool){false}, error) &&
               run_side_by_side(series, &difference, error);
    if (difference)
        series->jobs = jobs_just_one(format(
            "a run with no faults, beside another, is not like the baseline: %s", difference + 1));
    return done;
}

/* Runs that write one file at once would read and judge each other's work. */
static const char *find_shared_file(const struct runner *runner)
{
    FOR_EACH (file, runner->baseline->written)
        FOR_EACH (repeat, runner->repeats)
            if (written_counterpart(runner->baseline, file, *repeat) &&
                product_is_compared(&runner->campaign->plan->expect, file->path))
                return file->path;
    return NULL;
}

static bool choose_jobs(struct series *series, struct error *error)
{
    const struct runner *runner = &series->runner;
    const struct plan *plan = runner->campaign->plan;
    struct series_report *report = series->report;
    const char *shared = find_shared_file(runner);

    series->jobs = jobs_choose(series->options.jobs, plan, runner->baseline, &runner->tenant.survey,
                               environment_devices(plan));
    if (series->jobs.devices.count > 1 && shared)
        series->jobs = jobs_just_one(format(
            "every run writes %s; name it under 'ignore_files' if that does no harm", shared));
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
    const struct run *second = NULL;

    if (series->options.may_fork && !try_forking(series, error))
        return false;
    /* The first repeat shows that the command can be repeated, and which files each run writes. */
    if (!runner->repeats.count && !runner_another_baseline(runner, false, &second, error))
        return false;
    if (second && !verdict_baseline_is_usable(runner->campaign->plan, second)) {
        series_give_up(series, second);
        return true;
    }
    if (second)
        PUSH(runner->repeats, second);

    bool done = choose_jobs(series, error);
    series->report->start_up = now() - series->started_at;
    return done;
}

static bool was_forked(const struct trial *trial)
{
    return trial->summary->forked;
}

bool shortcuts_abandon_origin(struct series *series, const char *reason, struct error *error)
{
    return stop_forking(series, reason, error) && checkpoint_clear(&series->checkpoint, error) &&
           series_redo(series, was_forked, error);
}

bool shortcuts_review(struct series *series, struct error *error)
{
    const char *obstacle = NULL;

    if (series->report->forks && !check_forked(series, false, &obstacle, error))
        return false;
    if (obstacle)
        return shortcuts_abandon_origin(series, format("after the faulted runs, %s", obstacle),
                                        error);
    /* Runs that start afresh may need the names of the origin's files. */
    return !series->origins_file || runner_dismiss_origin(&series->runner, &series->origin, error);
}
