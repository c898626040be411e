/* The result of a suite, made of the JSON reports of its cases. */
#ifndef CUFAULT_HARNESS_REPORT_SUITE_REPORT_H
#define CUFAULT_HARNESS_REPORT_SUITE_REPORT_H

#include "harness/plan/suite_file.h"
#include "harness/report/report.h"
#include "harness/report/shard.h"

struct case_result {
    size_t number; /* Its place among the cases of all shards, from 0. */
    const struct suite_case *entry;
    const char *file;
    json_object *report; /* The suite's report takes this over. It is NULL if there is none. */

    /* These describe a case that has no report. */
    struct overview plan;
    const char *obstacle;
    bool is_skipped;
};

/* It starts zeroed. */
struct suite_report {
    member_list cases;          /* Each still has its own `runs`. */
    uint64_t planned, left_out; /* The cases of all shards, and those that a filter left out. */
    enum backend backend;
    struct shard shard;
    text_list inconclusive; /* These come on top of the cases' own reasons. */
    const char *failure;    /* How cufault itself failed in some case, or NULL. */
};

/* Returns the case's verdict, or SKIPPED. */
const char *suite_add_case(struct suite_report *report, const struct case_result *result);

/* Adds the cases of a shard's report. Returns false if that is damaged. `root` must stay. */
bool suite_add_shard(struct suite_report *report, json_object *root);

struct document suite_document(struct suite_report *report);

#endif
