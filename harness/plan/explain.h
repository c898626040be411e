/* Says in words what a plan will do. */
#ifndef CUFAULT_HARNESS_PLAN_EXPLAIN_H
#define CUFAULT_HARNESS_PLAN_EXPLAIN_H

#include <stdio.h>

#include "harness/plan/plan.h"

void plan_explain(const struct plan *plan, FILE *stream);

#endif
