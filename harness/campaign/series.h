/* What a sweep and a stress share: many runs of one program, forked and side by side where that is
 * sound. */
#ifndef CUFAULT_HARNESS_CAMPAIGN_SERIES_H
#define CUFAULT_HARNESS_CAMPAIGN_SERIES_H

#include "harness/campaign/checkpoint.h"
#include "harness/campaign/jobs.h"
#include "harness/campaign/progress.h"
#include "harness/campaign/runner.h"
#include "harness/report/series.h"

struct series_options {
    unsigned jobs;
    bool may_fork;
    struct shard shard;
};

struct series {
    struct runner runner;
    struct series_options options;
    struct series_report *report;
    struct checkpoint checkpoint;
    struct origin origin;
    const char *origins_file; /* One that the process to fork from has made, or NULL. */
    struct jobs jobs;
    bool cuts_loops;
    uint64_t started_at;
};

/* Close the series whether or not this succeeds. Until then, Ctrl-C makes its functions fail. */
bool series_open(struct series *series, const struct campaign *campaign,
                 struct series_options options, struct series_report *report, struct error *error);

/* NULL once there is none to fork from. */
const struct origin *series_origin(const struct series *series);

/* If the baseline is of no use, the report then says so. */
bool series_baseline(struct series *series, struct error *error);

/* Ends the report with a baseline, the first or a later one, that was of no use. */
void series_give_up(struct series *series, const struct run *baseline);

/*
 * Completes the report. `done` and `error` are how the campaign ended: an interruption after the
 * baseline is no failure, and leaves the report with what was done.
 */
bool series_close(struct series *series, bool done, struct error *error);

/*
 * Runs the trials that have no summary yet, as fast as it may. With `progress` it shows that,
 * starts none after its deadline, and saves each in the checkpoint.
 */
bool series_run(struct series *series, const trial_list *trials, struct progress *progress,
                struct error *error);

/* Runs a copy of the trial alone. A careful run also starts afresh, and gets the whole timeout. */
bool series_repeat(struct series *series, const struct trial *trial, bool careful,
                   struct trial **copy, struct error *error);

/* Runs the report's trials again that have a summary and fit the test. */
bool series_redo(struct series *series, bool (*is_doubtful)(const struct trial *trial),
                 struct error *error);

#endif
