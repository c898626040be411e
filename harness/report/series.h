/* The result of a sweep or a stress, and the forms in which it is written. */
#ifndef CUFAULT_HARNESS_REPORT_SERIES_H
#define CUFAULT_HARNESS_REPORT_SERIES_H

#include "harness/report/summary.h"

/* A site that a sweep tries. */
struct target {
    const struct process *process;
    const struct site *site;
    uint64_t calls; /* that could fail, in the process that makes the most */
    size_t number;  /* from 0 */
    bool was_tried, was_reached;
};

/* One run: the campaign's plan, with other rules or another seed. */
struct trial {
    const char *name; /* for its files */
    const struct node *rules;
    uint64_t seed;
    struct target *target; /* with the next two, only in a sweep */
    uint64_t nth;
    bool is_persistent;

    const struct summary *summary; /* NULL until it has run */
    bool was_careful;              /* it ran alone, afresh and with the whole timeout */
};

typedef LIST(struct trial *) trial_list;

enum certainty {
    CERTAINTY_CONFIRMED,
    CERTAINTY_FLAKY,
    CERTAINTY_UNCONFIRMED, /* the campaign was interrupted first */
};

/* Findings that are shown together, by one run. */
struct cause {
    const struct summary *summary;
    LIST(size_t) findings; /* those of the run that no other cause shows */
    enum certainty certainty;
    uint64_t shrunk_from; /* faults; 0 if the run was not shrunk */
    bool may_shrink_further;
    uint64_t runs;          /* that had one of the findings */
    text_list other_places; /* of their faults */
};

struct series_report {
    bool is_sweep;
    struct overview overview;
    const struct report *bad_baseline; /* if this is set, nothing else was run */
    LIST(struct target *) targets;
    trial_list trials;
    LIST(struct cause *) causes; /* worst first */
    bool was_interrupted;
    uint64_t resumed; /* trials */

    uint64_t start_up, time_in_trials;
    bool forks;
    const char *why_not_forked; /* NULL if it does fork, or was told not to */
    unsigned jobs, cards;
    const char *job_limit; /* why there were fewer than asked for, or NULL */
};

struct series_counts {
    uint64_t runs, forked, unfaulted;
    uint64_t outcomes[OUTCOME_COUNT];
    uint64_t sites_tried, sites_not_reached;
};

struct series_counts series_count(const struct series_report *report);

void series_print(const struct series_report *report, FILE *stream);
const char *series_json(const struct series_report *report);

#endif
