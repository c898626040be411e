/* The result of a sweep or a stress, and the forms in which it is written. */
#ifndef CUFAULT_HARNESS_REPORT_SERIES_H
#define CUFAULT_HARNESS_REPORT_SERIES_H

#include "harness/report/shard.h"
#include "harness/report/summary.h"

/* A site that a sweep tries. */
struct target {
    const char *key; /* the same on any machine */
    const char *call, *place;
    const char *json;            /* what its entry of `sites` says of the baseline */
    uint64_t calls;              /* that could fail, in the process that makes the most */
    uint64_t trials;             /* in all shards together */
    size_t number;               /* from 0 */
    bool was_tried, was_reached; /* set by series_sum_up() */
};

/* One run: the campaign's plan, with other rules or another seed. */
struct trial {
    const char *name; /* for its files */
    uint64_t number;  /* its place among those of its target, or in a stress of all */
    const struct node *rules;
    uint64_t seed;
    struct target *target; /* with the next two, only in a sweep */
    uint64_t nth;
    bool is_persistent;

    const struct trial *peer;      /* One that adapted in the same way, to compare with; or NULL. */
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
    const struct trial *trial; /* that led to it */
    number_list findings;      /* those of the run that no other cause shows */
    text_list keys;            /* of all the findings that it covers */
    enum certainty certainty;
    uint64_t repeats,
        recurrences;      /* The fresh runs that were made of it, and those that showed it. */
    uint64_t shrunk_from; /* faults; 0 if the run was not shrunk */
    bool may_shrink_further;
    number_list runs;       /* that had one of the findings, counting the trials that have run */
    text_list other_places; /* of their faults */
};

struct series_report {
    bool is_sweep;
    struct overview overview; /* without what follows from the trials, or from the members below */
    struct shard shard;
    text_list files;       /* "HASH NAME" for each of the program's own; only in a shard */
    text_list lone_doubts; /* which the runs of another shard may settle */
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

/* True if the first fault of a sweep's trial has fired. */
bool trial_has_fired(const struct trial *trial);

struct series_counts series_count(const struct series_report *report);

/* The whole overview, but for its headline. */
struct overview series_sum_up(const struct series_report *report);

/* For a person. `number` counts from 1. */
const char *series_cause_text(const struct series_report *report, size_t number);

const char *series_json(const struct series_report *report, const struct overview *overview,
                        const char *text);
struct document series_document(const struct series_report *report);

#endif
