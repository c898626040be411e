/* What every campaign does: make baselines and other runs, and settle the files that they change.
 */
#ifndef CUFAULT_HARNESS_CAMPAIGN_RUNNER_H
#define CUFAULT_HARNESS_CAMPAIGN_RUNNER_H

#include "harness/campaign/out_folder.h"
#include "harness/files/undo.h"
#include "harness/process/execute.h"
#include "harness/report/report.h"

struct campaign {
    const char *self; /* The path of cufault, as the user typed it. */
    const char *const *command;
    const struct plan *plan;
    const char *out; /* The folder for logs and replay plans. */
    bool with_debugger;
    bool quiet;          /* The program's output only goes to the logs. */
    const char *folder;  /* The folder that the harness has changed to, or NULL. */
    const char *variant; /* The names of its logs depend on this, the command and the plan. */
};

/* The caller sets the first three members, and zeroes the rest. */
struct runner {
    const struct campaign *campaign;
    enum campaign_type type;
    bool has_jobs; /* Runs may go side by side, so each card's free memory matters. */

    const char *prefix; /* A path in the output folder, to which the files' endings are added. */
    int lock;           /* This file's lock reserves the prefix. */
    struct input input;
    struct site_catalog *catalog;
    struct gpu_helper gpu_helper;
    struct undo undo;
    const struct run *baseline; /* It is NULL until it has been run. */
    run_list repeats;           /* The evidence of every later run takes these over. */
    unsigned baselines_run;
    bool has_disturbed;
    bool needs_overlap; /* The program has failed when its calls waited for their work. */
};

/* Close the runner whether or not this succeeds. */
bool runner_open(struct runner *runner, struct error *error);

/* Fails if a file cannot be put back. `error` is left alone otherwise. */
bool runner_close(struct runner *runner, struct error *error);

/* Runs the baseline, unless the plan has none. */
bool runner_baseline(struct runner *runner, struct error *error);

/*
 * Makes another run with no faults, started afresh, and does not add it to the repeats. The first
 * for which `disturbs` is set is slowed down and sees less free memory, as a run with a fault may.
 */
bool runner_another_baseline(struct runner *runner, bool disturbs, const struct run **run,
                             struct error *error);

/*
 * Whether to make one more run with no faults, when `count` of them have been made since a finding
 * that they might explain. A quick program gets more, since they cost little.
 */
bool runner_may_repeat(const struct runner *runner, size_t count);

/*
 * Returns the job of a run that starts afresh and alone, which the caller may change. `faults` is
 * the campaign's plan or a variation of it, or NULL for a run with none. `name` goes into the logs'
 * names.
 */
struct job runner_job(struct runner *runner, const struct plan *faults, const char *name);

/* Carries out the job, and then keeps or puts back the files that it has changed. */
bool runner_perform(struct runner *runner, const struct job *job, const struct run **result,
                    struct error *error);

/* Ends the fork server, and puts back the files that it has changed. */
bool runner_stop_fork_server(struct runner *runner, struct fork_server *fork_server,
                             struct error *error);

/*
 * Makes a run with no faults, to compare with the baseline. It gets little more time than that
 * took.
 */
bool runner_repeat(struct runner *runner, struct job job, struct evidence *evidence,
                   struct error *error);

/* Returns a report that says why the baseline is of no use, or NULL if it is usable or NULL. */
const struct report *runner_reject(const struct runner *runner, const struct run *baseline);

/* Returns the evidence that all runs share. The caller adds the run itself. */
struct evidence runner_evidence(const struct runner *runner);

#endif
