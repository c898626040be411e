/* The result of a suite, made of the JSON reports of its cases. */
#ifndef CUFAULT_HARNESS_REPORT_SUITE_REPORT_H
#define CUFAULT_HARNESS_REPORT_SUITE_REPORT_H

#include "harness/plan/suite.h"
#include "harness/report/report.h"
#include "harness/report/shard.h"

struct case_result {
    size_t number; /* from 0, among the cases of all shards */
    const struct suite_case *entry;
    const char *file;
    json_object *report; /* which the suite's report takes over; NULL if there is none */

    /* For a case with no report. */
    struct overview plan;
    const char *obstacle;
    bool is_skipped;
};

/* Starts zeroed. */
struct suite_report {
    member_list cases;          /* each with its `runs` */
    uint64_t planned, left_out; /* in all shards; and by a filter */
    enum backend backend;
    struct shard shard;
    text_list inconclusive; /* beside the cases' own */
    const char *failure;    /* of cufault itself, in some case; or NULL */
};

/* Returns the case's verdict, or SKIPPED. */
const char *suite_add_case(struct suite_report *report, const struct case_result *result);

/* Adds the cases of a shard's report, and takes no reference to them. False if that is damaged. */
bool suite_add_shard(struct suite_report *report, json_object *root);

/* The cases are gone afterwards. */
struct document suite_document(struct suite_report *report);

/* The entries of a suite's `runs` that belong to one of its `cases`. */
member_list suite_runs_of(json_object *root, json_object *entry);

#endif
