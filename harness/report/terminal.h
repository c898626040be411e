/* Renders a report as the text that a command prints. */
#ifndef CUFAULT_HARNESS_REPORT_TERMINAL_H
#define CUFAULT_HARNESS_REPORT_TERMINAL_H

#include "harness/report/json_values.h"

const char *terminal_render(json_object *report);

/* Renders one defect of a sweep or a stress, from the entries of `findings` that it has. */
const char *terminal_defect(json_object *report, const member_list *findings);

#endif
