/* The keys of a rule that say when it fires: its count or probability, and its events. */
#ifndef CUFAULT_HARNESS_PLAN_TRIGGER_H
#define CUFAULT_HARNESS_PLAN_TRIGGER_H

#include "harness/plan/rule.h"

#define MAX_OCCURRENCE (UINT64_C(1) << 62)

/* Reads `nth` and `times`, `occurrences` or `probability` from the rule's mapping. */
bool read_trigger(struct field entry, struct rule *rule);

/* Reads `after` or `until`. `rules` gives the ids for fault:ID. */
bool read_event(struct field field, const rule_list *rules, struct event *event);

/* As it is written under `occurrences`: 3, 3-5 or 3-forever. */
const char *format_span(struct span span);

/* Sets the keys of a rule that fails these calls. There is at least one span. */
void write_trigger(struct node *rule, const span_list *spans);

#endif
