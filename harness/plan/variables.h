/* ${NAME} and ${NAME:-DEFAULT} in a suite's commands and paths. */
#ifndef CUFAULT_HARNESS_PLAN_VARIABLES_H
#define CUFAULT_HARNESS_PLAN_VARIABLES_H

#include "harness/plan/values.h"

/* Replaces `*text`. `fallbacks` are assignments for names that the environment lacks. */
bool expand_variables(struct field field, const text_list *fallbacks, const char **text);

#endif
