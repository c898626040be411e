/* What a sweep and a stress share: many runs of one program, forked and side by side where that is
 * sound. */
#ifndef CUFAULT_HARNESS_CAMPAIGN_MULTI_RUN_H
#define CUFAULT_HARNESS_CAMPAIGN_MULTI_RUN_H

#include "harness/campaign/campaigns.h"
#include "harness/campaign/checkpoint.h"
#include "harness/campaign/jobs.h"
#include "harness/campaign/progress.h"
#include "harness/campaign/runner.h"
#include "harness/report/multi_run_report.h"

struct multi_run {
    struct runner runner;
    struct multi_run_options options;
    struct multi_run_report *report;
    struct checkpoint checkpoint;
    struct origin origin;
    const char *fork_server_file; /* One that the process to fork from has made, or NULL. */
    struct jobs jobs;
    bool cuts_loops;
    uint64_t started_at;
};

/* Close the series whether or not this succeeds. Until then, Ctrl-C makes its functions fail. */
bool multi_run_open(struct multi_run *multi_run, const struct campaign *campaign,
                    struct multi_run_options options, bool is_sweep, struct error *error);

/* NULL once there is none to fork from. */
const struct origin *multi_run_fork_server(const struct multi_run *multi_run);

/* If the baseline is of no use, the report then says so. */
bool multi_run_baseline(struct multi_run *multi_run, struct error *error);

/* Ends the report with a baseline, the first or a later one, that was of no use. */
void multi_run_give_up(struct multi_run *multi_run, const struct run *baseline);

/*
 * Completes the report. `done` and `error` are how the campaign ended: an interruption after the
 * baseline is no failure, and leaves the report with what was done.
 */
bool multi_run_close(struct multi_run *multi_run, bool done, struct document *document,
                     struct error *error);

/*
 * Runs the trials that have no summary yet, as fast as it may. With `progress` it shows that,
 * starts none after its deadline, and saves each in the checkpoint.
 */
bool multi_run_run(struct multi_run *multi_run, const trial_list *trials, struct progress *progress,
                   struct error *error);

/* Runs a copy of the trial alone. A careful run also starts afresh, and gets the whole timeout. */
bool multi_run_repeat(struct multi_run *multi_run, const struct trial *trial, bool isolated,
                      struct trial **copy, struct error *error);

/* Runs the report's trials again that have a summary and fit the test. */
bool multi_run_redo(struct multi_run *multi_run, bool (*needs_redo)(const struct trial *trial),
                    struct error *error);

#endif
