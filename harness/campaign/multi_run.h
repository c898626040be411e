/* What a sweep and a stress share: they run many trials of one program, each in a worker. */
#ifndef CUFAULT_HARNESS_CAMPAIGN_MULTI_RUN_H
#define CUFAULT_HARNESS_CAMPAIGN_MULTI_RUN_H

#include "harness/campaign/campaigns.h"
#include "harness/campaign/checkpoint.h"
#include "harness/campaign/jobs.h"
#include "harness/campaign/progress.h"

struct multi_run {
    struct runner runner;
    struct multi_run_options options;
    struct multi_run_report *report;
    struct checkpoint checkpoint;
    struct fork_server fork_server;
    const char *fork_server_file; /* A file that the fork server has made, or NULL. */
    struct jobs jobs;
    /* These three serve `--jobs auto`. */
    struct host_usage baseline_usage;
    text_list temporaries;       /* Paths like these are one run's own. */
    bool has_overlapped;         /* The record of some trial comes from a run beside others. */
    bool cuts_loops;             /* A run that keeps failing calls, or is idle, is stopped early. */
    bool has_rechecked;          /* Runs with no fault have been made for the sake of a finding. */
    struct table baseline_sites; /* In a sweep, it has their keys. */
    struct table announced;      /* It has the keys of the findings that were announced. */
    uint64_t started_at;
    uint64_t redone; /* How many records multi_run_redo() has dropped. */
};

/*
 * Runs the baseline. Close the campaign whether or not this succeeds. Until then, Ctrl-C makes the
 * functions here fail.
 */
bool multi_run_open(struct multi_run *multi_run, const struct campaign *campaign,
                    struct multi_run_options options, bool is_sweep, struct error *error);

/* Returns NULL if there is none, or no longer one. */
const struct fork_server *multi_run_fork_server(const struct multi_run *multi_run);

/* From now on runs go one at a time. This is for `--jobs auto`, which gives no reason. */
void multi_run_go_alone(struct multi_run *multi_run);

/* True if the baseline, the first or a later one, is of no use. The report then says so. */
bool multi_run_gives_up(struct multi_run *multi_run, const struct run *baseline);

/*
 * Cleans up, and writes the report. `done` and `error` are how the campaign ended. An interruption
 * after the baseline is no failure, and gives a report of what was done.
 */
bool multi_run_close(struct multi_run *multi_run, bool done, struct document *document,
                     struct error *error);

/*
 * Runs the trials that have no record yet, forked and side by side if it may. With `progress` it
 * also shows how far it is, starts no run after the deadline, and saves each in the checkpoint.
 */
bool multi_run_perform(struct multi_run *multi_run, const trial_list *trials,
                       struct progress *progress, struct error *error);

/* Does the same with a progress of its own. `deadline` is 0 for none. */
bool multi_run_complete(struct multi_run *multi_run, const trial_list *trials, uint64_t deadline,
                        struct error *error);

/* Prints a line about the trial's findings, if it is the first to have one of them. */
void multi_run_announce(struct multi_run *multi_run, const struct trial *trial,
                        struct progress *progress);

/*
 * Runs a copy of the trial alone. An isolated run also starts afresh, and gets the whole timeout.
 */
bool multi_run_repeat(struct multi_run *multi_run, const struct trial *trial, bool isolated,
                      struct trial **copy, struct error *error);

/* Runs those of the report's finished trials again for which the test is true. */
bool multi_run_redo(struct multi_run *multi_run, bool (*needs_redo)(const struct trial *trial),
                    struct error *error);

#endif
