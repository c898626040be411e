/* Turns caps such as 50% into sizes. */
#ifndef CUFAULT_HARNESS_CLI_PERCENTAGES_H
#define CUFAULT_HARNESS_CLI_PERCENTAGES_H

#include "harness/cli/options.h"

/*
 * Afterwards the plan and the options are as if the sizes had been typed. The cards are only
 * measured if there is a percentage.
 */
bool percentages_resolve(const struct options *options, struct plan *plan, struct error *error);

#endif
