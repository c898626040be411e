/* The checks of `cufault doctor`, in the order in which each needs the ones before it. */
#ifndef CUFAULT_HARNESS_CAMPAIGN_CHECKUP_H
#define CUFAULT_HARNESS_CAMPAIGN_CHECKUP_H

#include "harness/plan/plan.h"

enum health {
    HEALTH_GOOD,
    HEALTH_LIMITED, /* one feature will not work */
    HEALTH_BAD,
    HEALTH_UNTRIED,
};

struct diagnosis {
    const char *subject;
    enum health health;
    const char *text;
    const char *remedy; /* NULL if none is needed */
};

typedef LIST(struct diagnosis) diagnosis_list;

diagnosis_list checkup(enum backend backend);

#endif
