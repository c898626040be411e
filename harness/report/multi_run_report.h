/* The result of a sweep or a stress, whether one campaign made its runs or several shards did. */
#ifndef CUFAULT_HARNESS_REPORT_MULTI_RUN_REPORT_H
#define CUFAULT_HARNESS_REPORT_MULTI_RUN_REPORT_H

#include "harness/report/report.h"
#include "harness/report/shard.h"

/* A site that a sweep tries. */
struct target {
    const char *key;    /* It is the same on any machine. */
    json_object *entry; /* Its entry of `sites`, which the report completes. */
    uint64_t calls;     /* The calls that could fail, in the process that makes the most. */
    uint64_t trials;    /* The number of its trials in all shards together, but for derived ones. */
    enum call_id call;  /* A merge does not set this and the next. */
    bool is_other_call; /* It takes no memory, and the sweep can pass without reaching it. */
    bool has_handler;   /* Some code on its stack would catch a lack of memory. */
    size_t number;      /* Its index in `sites`. */
    bool was_tried, was_reached; /* These are only complete once the report is being written. */
};

/* Another user of the card comes or goes between two queries. */
struct change {
    const struct trial *steady; /* The trial in which that user is there all the time. */
    bool frees_memory;
    uint64_t bytes;
};

/* One faulted run that is planned: the campaign's plan, with other rules or another seed. */
struct trial {
    const char *name; /* It names the run's logs, and its line in the checkpoint. */
    /*
     * Its place among the trials of its target, or in a stress among all. One that is derived from
     * a single fault's has the next number, as the persistent trial does.
     */
    uint64_t number;
    const struct node *rules;
    const struct node *expect, *memory; /* Each replaces the plan's key, unless it is NULL. */
    uint64_t seed;

    struct target *target; /* Only a sweep sets this paragraph. */
    uint64_t nth;
    enum way way;
    enum round round;
    const struct change *change; /* What another user of the card does in it, or NULL. */
    bool may_run_short; /* A shortage at the same call is tried, if this run calls for one. */
    bool is_derived;    /* Another trial's record has called for it. */
    bool has_follow_up; /* Its record has called for a shortage, or for another try. */
    bool has_had_turn;  /* Its stage has begun. */

    /* The same run also fails these calls of the site. They are tried alone if it goes wrong. */
    number_list later_calls;
    bool stays_whole;      /* They are not tried alone. */
    uint64_t recorded_nth; /* The call that the record is about, if it is about one of them. */

    const struct trial *peer; /* A trial that adapted in the same way, to compare with, or NULL. */
    const struct run_record *record; /* It is NULL until the trial has run. */
    bool is_isolated;                /* It runs alone, starts afresh and gets the whole timeout. */
    const struct defect *defect; /* In a merge, this is what a shard has found by it, or NULL. */
};

typedef LIST(struct trial *) trial_list;

/* Findings that have one cause. The report shows them once, by one run that has them. */
struct defect {
    const struct run_record *record; /* The run that shows it. */
    struct trial *trial;             /* The trial that led to that run. */
    number_list findings; /* The indexes of the run's findings that no other defect shows. */
    int severity;         /* That of the worst of those findings. */
    text_list keys;       /* The keys of all the findings that it covers, in any run. */
    enum certainty certainty;
    uint64_t repeats;     /* The fresh runs that were made to confirm it. */
    uint64_t recurrences; /* Those of them that showed it. */
    uint64_t shrunk_from; /* The number of faults before shrinking, or 0 if it was not shrunk. */
    bool may_shrink_further;
    number_list runs;         /* The indexes in `runs` of those that had one of the findings. */
    text_list other_findings; /* One finding of each other kind that it has led to. */
    text_list other_titles;   /* Those kinds. */
    text_list other_places;   /* The places of the other faults that led to it. */
};

struct multi_run_report {
    bool is_sweep;
    struct overview overview; /* It lacks what follows from the members below. */
    struct shard shard;
    text_list files;       /* In a shard, "HASH NAME" for each of the program's own files. */
    text_list provisional; /* Reasons to be inconclusive that another shard's runs may remove. */

    LIST(struct target *) targets;
    uint64_t sites_skipped; /* `races` leaves out those whose work nothing could overtake. */
    trial_list trials;
    LIST(struct defect *) defects; /* The worst comes first. */

    bool was_interrupted;
    uint64_t resumed; /* The number of trials that were taken from the checkpoint. */
    uint64_t start_up, time_in_trials;
    bool forks;
    const char *why_not_forked; /* It is NULL if runs are forked, or with --no-fork. */
    unsigned jobs, cards;
    const char *job_limit; /* Why there were fewer jobs than the user asked for, or NULL. */
};

/*
 * Gives the trial the record with this text, or returns false if that is damaged. The record's
 * `site` is set anew, because an earlier sweep or a shard may have numbered the sites in another
 * order.
 */
bool trial_take_record(struct trial *trial, const char *text);

/* True if what a sweep's trial is about has happened: its fault, or its change of the cap. */
bool trial_has_fired(const struct trial *trial);

/* Adds a trial that is like `parent` to the report, for the caller to change. */
struct trial *trial_derive(const struct trial *parent, const char *ending,
                           struct multi_run_report *report);

/* Puts a sweep's trials in the order of their sites, and a stress's in that of their numbers. */
void trials_sort(trial_list *trials);

/* The trials that have no record are taken out of the report. */
struct document multi_run_document(struct multi_run_report *report);

/*
 * Reads a shard's report back, and returns false if it is damaged. The result points into `root`.
 * Its defects have no `findings` and no `runs`.
 */
bool shard_read_runs(json_object *root, struct multi_run_report *report);

#endif
