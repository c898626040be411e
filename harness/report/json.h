/* The parts of the report for a program that all commands share. docs/reports.md describes the
 * format. */
#ifndef CUFAULT_HARNESS_REPORT_JSON_H
#define CUFAULT_HARNESS_REPORT_JSON_H

#include "harness/report/json_values.h"
#include "harness/report/report.h"

/* The report's object, with all but its runs. */
json_object *json_begin(const struct overview *overview);

/* Its text. The object is gone afterwards. */
const char *json_end(json_object *root);

void json_fill_run(json_object *object, const struct report *report);

/* An entry that says which call a site makes, and whose it is. */
json_object *json_append_site(json_object *array, const struct process *process,
                              const struct site *site);

#endif
