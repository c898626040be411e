/* The parts of the JSON report that are about caps and the use of memory. */
#ifndef CUFAULT_HARNESS_REPORT_JSON_MEMORY_H
#define CUFAULT_HARNESS_REPORT_JSON_MEMORY_H

#include "harness/report/json_values.h"
#include "harness/report/report.h"

void json_add_memory(json_object *run, const struct evidence *evidence);
void json_add_timeline(json_object *object, const struct run *run); /* null for NULL */
void json_add_squeeze(json_object *root, const struct squeeze *squeeze);

#endif
