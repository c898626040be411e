/* A suite's file, read and checked as far as that needs no command's help. */
#ifndef CUFAULT_HARNESS_PLAN_SUITE_H
#define CUFAULT_HARNESS_PLAN_SUITE_H

#include "harness/plan/plan.h"
#include "harness/plan/variables.h"

enum {
    SUITE_VERSION = 1
};

struct suite_case {
    const struct node *node; /* with `mode` and `options`, which are left to the caller */
    const char *name;
    text_list command;         /* ends with NULL */
    text_list shown_command;   /* the same, with variables as the suite wrote them */
    const char *shell_command; /* a line that leaves those variables to the shell */
    struct expansion
        folder; /* to run in, as a path from the harness's own; empty for that itself */
    struct plan plan;
    int only_on;    /* a backend, or ANY_BACKEND */
    unsigned finds; /* a bit for each of finding_kinds that the case is there to show */
};

enum {
    ANY_BACKEND = -1
};

struct suite {
    const char *path;
    const struct node *node; /* with the `options` of all cases */
    LIST(struct suite_case) cases;
};

/* `variables` are assignments that count where the environment has none of that name. */
bool suite_read(const char *path, const struct node *node, const text_list *variables,
                struct suite *suite, struct error *error);

#endif
