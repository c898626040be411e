/* YAML's merge key: `<<: *other` gives a mapping the keys of another that it lacks itself. */
#ifndef CUFAULT_HARNESS_PLAN_MERGE_KEYS_H
#define CUFAULT_HARNESS_PLAN_MERGE_KEYS_H

#include "harness/plan/node.h"

/* Replaces the key `<<` with what it stands for. Any other node is left as it is. */
bool merge_keys(struct node *map, struct error *error);

#endif
