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

/* How many findings an entry of `accept` has matched. */
struct accepted {
    const char *place, *kind, *reason;
    bool is_shared;
    uint64_t matches;
};

typedef LIST(struct accepted) accepted_list;

/* What the runs of a command come to together. */
struct overview {
    const char *mode; /* the command, such as "sweep" */
    const char *const *command;
    const char *plan; /* a path; may be NULL */
    enum backend backend;
    uint64_t seed;
    enum result result;
    const char *headline;
    text_list doubts, unchecked;
    accepted_list accepted;
    const char *device; /* may be NULL */
    uint64_t duration;
};

/* A finished report. Its other forms are made from the JSON. */
struct document {
    enum result result;
    const char *text, *json;
};

extern const char *const result_headlines[];

/* Before anything has been run. */
struct overview overview_begin(const char *mode, const char *const *command,
                               const struct plan *plan);

struct overview reports_overview(const char *mode, const report_list *reports);

/* A finding outranks a doubt. */
enum result result_worse(enum result one, enum result other);
enum exit_status result_exit_status(enum result result);

const char *report_headline(const struct report *report);
const char *report_text(const struct report *report);

struct document report_document(const struct report *report);
struct document squeeze_document(const struct squeeze *squeeze);

#endif
