#include "harness/plan/pools.h"

void pools_attribute(const struct plan *plan, enum call_class class, struct stack *stack)
{
    stack->is_uncached = plan->no_cache && stack->cache && stack->cache->has_switch &&
                         !stack->library && class == CLASS_ALLOC;
}
