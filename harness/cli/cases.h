/* Turns the cases of a suite into tasks, and chooses among them. */
#ifndef CUFAULT_HARNESS_CLI_CASES_H
#define CUFAULT_HARNESS_CLI_CASES_H

#include "harness/cli/task.h"
#include "harness/plan/suite.h"

struct case_task {
    const struct suite_case *entry;
    const char *file;
    struct task task;
};

typedef LIST(struct case_task *) case_list;

/* Appends the cases of a file, all checked. `options` override theirs. */
bool cases_read(const char *path, const struct node *node, const struct options *options,
                case_list *cases, struct error *error);

/* Keeps those that --filter and --skip leave. */
bool cases_choose(const struct options *options, case_list *cases, struct error *error);

/* One line for each. */
void cases_print(const case_list *cases, FILE *stream);

#endif
