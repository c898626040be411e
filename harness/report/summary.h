/*
 * What is kept of one run of a sweep or a stress. It is plain data, so that a worker process can
 * hand it over and a file can hold it.
 */
#ifndef CUFAULT_HARNESS_REPORT_SUMMARY_H
#define CUFAULT_HARNESS_REPORT_SUMMARY_H

#include "harness/report/page.h"
#include "harness/report/replay.h"
#include "harness/report/report.h"
#include "harness/verdict/signs.h"

struct json_object;

struct summary_finding {
    struct sign sign;
    row_list rows;           /* the first has its place */
    const char *fault_place; /* Of the failed call that an outcome names, or NULL. */
};

struct summary {
    enum outcome outcome;
    bool forked, cut_short;
    bool wants_repeats; /* This and the next three are as in the verdict. */
    const char *way, *announcement, *results;
    uint64_t faults_fired;
    LIST(struct rule_counts) rules;
    LIST(struct summary_finding) findings; /* in the order of those in `json` */
    text_list doubts, unchecked;
    number_list accepted; /* findings, for each entry of `accept` */
    const char *json;     /* its entry of `runs` */

    row_list fault_rows;
    const char *cause_text, *outcome_text;
    const char *message; /* of a program that did not recover; may be NULL */
    const char *replay_command;
    struct named_faults named; /* only of a run with a finding */
};

/* `extra` is a JSON object whose members are added to the run's, and is then gone. */
const struct summary *summary_of(const struct report *report, struct json_object *extra);

/* Into an object, and back. The second gives NULL for a damaged one. */
void summary_write(const struct summary *summary, struct json_object *object);
struct summary *summary_read(struct json_object *object);

/* The same with one line of text. */
const char *summary_text(const struct summary *summary);
const struct summary *summary_parse(const char *text);

/* The finding with which the run repeats that one, or NULL. */
const struct sign *summary_find(const struct summary *summary, const struct sign *sign);

#endif
