/* Reads a plan's `faults`. */
#ifndef CUFAULT_HARNESS_PLAN_FAULTS_H
#define CUFAULT_HARNESS_PLAN_FAULTS_H

#include "harness/plan/rule.h"

/* Things that are allowed but doubtful go to `warnings`. */
bool read_rules(struct field field, rule_list *rules, text_list *warnings);

#endif
