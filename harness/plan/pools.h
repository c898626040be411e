/* Applies what a plan says about caching allocators to a site. */
#ifndef CUFAULT_HARNESS_PLAN_POOLS_H
#define CUFAULT_HARNESS_PLAN_POOLS_H

#include "harness/plan/plan.h"
#include "harness/symbols/stack.h"

bool read_pools(struct field field, named_pool_list *pools);

/* Settles whether the call with this stack fills a pool, whose blocks are not judged. */
void pools_attribute(const struct plan *plan, enum call_class class, struct stack *stack);

#endif
