/* A task is one mode with its program, plan and options: a command line, or a suite's case. */
#ifndef CUFAULT_HARNESS_CLI_TASK_H
#define CUFAULT_HARNESS_CLI_TASK_H

#include "harness/campaign/campaigns.h"
#include "harness/cli/options.h"

struct task {
    enum command mode;
    struct options options;
    struct plan plan; /* Its `path` is NULL if the user gave no plan. */

    const struct node *written_plan; /* The plan before the options were applied. */
    struct multi_run_options multi_run;
    struct stress_options stress;
};

/* Applies the options and checks all that it can. The caller sets the first three members. */
bool task_prepare(struct task *task, struct error *error);

/*
 * Turns caps such as 50% into sizes, as if those had been typed. It measures this machine's cards
 * if there is a percentage, so it comes only just before task_perform().
 */
bool task_resolve(struct task *task, struct error *error);

bool task_perform(const struct task *task, const struct campaign *campaign,
                  struct document *document, struct error *error);

/* Two tasks with the same identity do the same runs, and judge them alike. */
const char *task_identity(const struct task *task);

#endif
