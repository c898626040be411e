/* A rule's `error`, which has to be a failure that its calls can return. */
#ifndef CUFAULT_HARNESS_PLAN_STATUS_H
#define CUFAULT_HARNESS_PLAN_STATUS_H

#include "harness/plan/rule.h"

/* After the rule's calls are read. A class or glob then keeps to those that have the status. */
bool read_status(struct field entry, struct rule *rule, text_list *warnings);

/* The status that the rule gives this call. */
const struct status *rule_status(const struct rule *rule, enum call_id call);

#endif
