/* Explains why a rule has failed no call: which of its filters stopped the calls, and what it saw.
 */
#ifndef CUFAULT_HARNESS_VERDICT_SILENT_RULES_H
#define CUFAULT_HARNESS_VERDICT_SILENT_RULES_H

#include "harness/plan/rule.h"
#include "harness/verdict/run.h"

/* `counts` are the rule's in this run, in which it did not fire. */
const char *why_rule_is_silent(const struct rule *rule, const struct rule_counts *counts,
                               const struct run *run);

#endif
