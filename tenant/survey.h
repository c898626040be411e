/* Finds out how large the cards are, and what a context takes on them. */
#ifndef CUFAULT_TENANT_SURVEY_H
#define CUFAULT_TENANT_SURVEY_H

#include "common/process/tenant.h"

/* Fills in all that can be found out without a context. */
void survey_list(struct survey *survey);

/* Fills in the rest. Without `every_card`, one card of each model stands for the others. */
void survey_measure(struct survey *survey, bool every_card);

#endif
