/* The parts of the report for a program that all commands share. docs/reports.md describes the
 * format. */
#ifndef CUFAULT_HARNESS_REPORT_JSON_H
#define CUFAULT_HARNESS_REPORT_JSON_H

#include "harness/report/json_values.h"
#include "harness/report/report.h"

enum {
    JSON_FORMAT = 1
};

/* The report's object, with all but its runs. `text` is the report for a person. */
json_object *json_begin(const struct overview *overview, const char *text);

/* What json_begin() wrote. */
struct overview json_read_overview(json_object *root);

/* By the `verdict` of a report or a part of one. */
enum result json_read_result(json_object *object);

/* Its text. The object is gone afterwards. */
const char *json_end(json_object *root);

/* True unless all the entries have the same `process`. */
bool json_names_several_processes(const member_list *entries);

void json_fill_run(json_object *object, const struct report *report);

/* Says which call a site makes, and whose it is. Returns `entry`. */
json_object *json_fill_site(json_object *entry, const struct process *process,
                            const struct site *site);

#endif
