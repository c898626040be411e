/* What every campaign does: run baselines and faulted runs, judge them, and write replay plans. */
#ifndef CUFAULT_HARNESS_CAMPAIGN_RUNNER_H
#define CUFAULT_HARNESS_CAMPAIGN_RUNNER_H

#include "harness/campaign/output_names.h"
#include "harness/files/undo.h"
#include "harness/process/input.h"
#include "harness/process/origin.h"
#include "harness/process/tenant.h"
#include "harness/report/report.h"
#include "harness/symbols/symbolizer.h"

#define DEFAULT_OUT "cufault-out"

struct campaign {
    const char *self; /* cufault, as the user called it */
    const char *const *command;
    const struct plan *plan;
    const char *out; /* the folder for logs and replay plans */
    bool with_debugger;
    bool quiet;         /* the program's output only goes to the logs */
    const char *folder; /* that the harness has changed to, as the user would name it; or NULL */
    const char
        *variant; /* What the names of its logs depend on, beside the command and the plan. */
};

/* How a run is started. All zero for the ordinary way. */
struct launch_options {
    const struct origin *origin; /* to fork it from */
    const char *devices;         /* for CUDA_VISIBLE_DEVICES */
    bool cuts_loops;             /* one that keeps failing calls need not last until the timeout */
    bool is_beside_others;
    const struct run *peer; /* As in the evidence. */
};

/* The caller sets the first three members, and zeroes the rest. */
struct runner {
    const struct campaign *campaign;
    enum campaign_type type;
    bool has_jobs; /* so that each card's free memory matters */

    struct output_names files;
    struct input input;
    struct symbolizer *symbolizer;
    struct tenant tenant;
    struct undo undo;
    const struct run *baseline; /* It is NULL until it has been run. */
    run_list repeats;           /* As in the evidence. */
    unsigned baselines_run;
    bool has_disturbed;
};

/* The output folder. */
bool runner_make_folder(const char *out, struct error *error);

/* Close the runner whether or not this succeeds. */
bool runner_open(struct runner *runner, struct error *error);

/* Fails if a file cannot be put back. `error` is left alone otherwise. */
bool runner_close(struct runner *runner, struct error *error);

/* Does nothing if the plan has none. */
bool runner_baseline(struct runner *runner, struct error *error);

/*
 * Another run with no faults, started afresh. It is not added to the repeats. The first for which
 * `disturbs` is set is slowed down and sees less free memory, as a run with a fault may.
 */
bool runner_another_baseline(struct runner *runner, bool disturbs, const struct run **run,
                             struct error *error);

/*
 * Whether to make one more run with no faults, when `count` of them have been made since a finding
 * that they might explain. A quick program gets more, since they cost little.
 */
bool runner_may_repeat(const struct runner *runner, size_t count);

/* As execute_as_origin(). */
bool runner_start_fork_server(struct runner *runner, struct origin *origin, const char **refusal,
                              struct error *error);

/* Ends the process to fork from, and puts back the files that it has changed. */
bool runner_stop_fork_server(struct runner *runner, struct origin *origin, struct error *error);

/* A run with no faults, to be compared with the baseline. It gets little more time than that took.
 */
bool runner_repeat(struct runner *runner, const struct launch_options *launch, const char *name,
                   struct evidence *evidence, struct error *error);

/* False if the baseline is of no use. runner_give_up() then says why. */
bool runner_can_go_on(const struct runner *runner);
const struct report *runner_give_up(const struct runner *runner);

/* One faulted run, of the campaign's plan or a variation of it. `name` goes into its logs' names.
 */
bool runner_try(struct runner *runner, const struct plan *plan, const struct launch_options *launch,
                const char *name, struct report *report, struct error *error);

/* What a run with no fault is judged against. The caller adds that run. */
struct evidence runner_evidence(const struct runner *runner);

#endif
