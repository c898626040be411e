/* The result of a command, and the forms in which it is written. */
#ifndef CUFAULT_HARNESS_REPORT_REPORT_H
#define CUFAULT_HARNESS_REPORT_REPORT_H

#include <stdio.h>

#include "harness/verdict/ranges.h"

struct report {
    const char *const *command; /* ends with NULL */
    struct evidence evidence;
    struct verdict verdict;
    const char *replay_plan;    /* a path; NULL if there was no faulted run */
    const char *replay_command; /* for a POSIX shell */
};

/* Never empty. */
typedef LIST(const struct report *) report_list;

struct squeeze {
    report_list reports; /* one for each step; or one for a baseline that was of no use */
    step_list steps;
    struct ranges ranges;
};

/* What the runs of a command come to together. A finding outranks a doubt. */
struct overview {
    const char *const *command;
    const struct plan *plan;
    enum result result;
    text_list doubts, unchecked;
    const char *device; /* may be NULL */
    uint64_t duration;
};

extern const char *const result_headlines[];

struct overview reports_overview(const report_list *reports);
enum exit_status result_exit_status(enum result result);

void report_print(const struct report *report, FILE *stream);
void squeeze_print(const struct squeeze *squeeze, FILE *stream);

/* `squeeze` is NULL for any other command. */
const char *report_json(const report_list *reports, const struct squeeze *squeeze);

#endif
