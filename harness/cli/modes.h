/* The commands that test one program: what each makes of its options, and how it is carried out. */
#ifndef CUFAULT_HARNESS_CLI_MODES_H
#define CUFAULT_HARNESS_CLI_MODES_H

#include "harness/campaign/squeeze.h"
#include "harness/campaign/stress.h"
#include "harness/campaign/sweep.h"
#include "harness/cli/options.h"

struct task {
    const struct mode *mode;
    struct options options;
    struct plan plan; /* whose `path` is NULL if the user gave none */

    /* The mode's own. */
    struct series_options series;
    struct stress_options stress;
};

struct mode {
    const char *name, *usage;
    const char *options;      /* beside RUN_OPTIONS */
    const char *line_options; /* which a suite's case cannot have */

    /* Checks all that can be checked before anything is run. */
    bool (*prepare)(struct task *task, struct error *error);
    bool (*perform)(const struct task *task, const struct campaign *campaign,
                    struct document *document, struct error *error);
};

extern const struct mode mode_run, mode_sweep, mode_stress, mode_squeeze;

/* Ends with NULL. */
extern const struct mode *const modes[];

/* The caller sets the first three members. */
bool task_prepare(struct task *task, struct error *error);

/* Does what needs the machine that the task is to run on. It comes just before `perform`. */
bool task_settle(struct task *task, struct error *error);

/* Two tasks with the same text do the same runs, and judge them alike. */
const char *task_identity(const struct task *task);

/* For the modes that do not set a cap themselves. */
bool task_check_cap(const struct task *task, struct error *error);

#endif
