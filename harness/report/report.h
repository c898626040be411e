/* The result of a command, and the forms in which it is written. */
#ifndef CUFAULT_HARNESS_REPORT_REPORT_H
#define CUFAULT_HARNESS_REPORT_REPORT_H

#include <stdio.h>

#include "harness/verdict/verdict.h"

struct report {
    const char *const *command; /* ends with NULL */
    struct evidence evidence;
    struct verdict verdict;
    const char *replay_plan;    /* a path; NULL if there was no faulted run */
    const char *replay_command; /* for a POSIX shell */
};

void report_print(const struct report *report, FILE *stream);
const char *report_json(const struct report *report);

/* A plan that fails the same calls again, with every option that was in effect. */
const char *replay_plan_text(const struct evidence *evidence);

#endif
