/* The campaign of `cufault run`: a baseline, one faulted run, and a verdict. */
#ifndef CUFAULT_HARNESS_CAMPAIGN_SINGLE_H
#define CUFAULT_HARNESS_CAMPAIGN_SINGLE_H

#include "harness/report/report.h"

#define DEFAULT_OUT "cufault-out"

struct campaign {
    const char *self; /* cufault, as the user called it */
    const char *const *command;
    const struct plan *plan;
    const char *out; /* the folder for logs and replay plans */
};

bool campaign_run(const struct campaign *campaign, struct report *report, struct error *error);

#endif
