/* The report of a squeeze, which groups its runs into ranges of caps that have the same effect. */
#ifndef CUFAULT_HARNESS_REPORT_SQUEEZE_REPORT_H
#define CUFAULT_HARNESS_REPORT_SQUEEZE_REPORT_H

#include "harness/report/report.h"

/* The run under one cap. */
struct step {
    const struct report *report;
    json_object *record; /* The squeeze's report takes a reference of its own. */
};

typedef LIST(struct step) step_list;

/* The caps of the steps fall. `overview` has all their runs, or the baseline if there are none. */
struct document squeeze_document(struct overview overview, const step_list *steps);

#endif
