/* Turns the cases of a suite into tasks, and chooses among them. */
#ifndef CUFAULT_HARNESS_CLI_CASES_H
#define CUFAULT_HARNESS_CLI_CASES_H

#include "harness/cli/task.h"
#include "harness/plan/suite_file.h"

struct case_task {
    const struct suite_case *entry;
    const char *file;
    struct task task;
};

typedef LIST(struct case_task *) case_list;

/* Checks the cases of a file and appends them. `options` override the cases' own. */
bool cases_read(const char *path, const struct node *node, const struct options *options,
                case_list *cases, struct error *error);

/* Keeps the cases that --filter and --skip leave. */
bool cases_choose(const struct options *options, case_list *cases, struct error *error);

/* Prints a line for each case. */
void cases_print(const case_list *cases, FILE *stream);

#endif
