/* Renders a report as the text that a command prints. */
#ifndef CUFAULT_HARNESS_REPORT_TERMINAL_H
#define CUFAULT_HARNESS_REPORT_TERMINAL_H

#include "harness/report/json_values.h"

/* Sets the report's `text` and returns it. Each finding of a sweep or stress gets its part. */
const char *terminal_add_text(json_object *report);

#endif
