/* Merges the remarks that several processes, or several records, make about the same thing. */
#ifndef CUFAULT_HARNESS_VERDICT_REMARKS_H
#define CUFAULT_HARNESS_VERDICT_REMARKS_H

#include "harness/util/table.h"
#include "harness/verdict/verdict.h"

/* Adds the first remark under `key` to the list, and only the count of a later one. `seen` starts
 * zeroed. */
void remarks_merge(struct table *seen, remark_list *list, const char *key, struct remark remark);

#endif
