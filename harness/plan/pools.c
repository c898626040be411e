#include "harness/plan/pools.h"

#include <fnmatch.h>

#include "harness/symbols/python_class.h"
#include "harness/symbols/site_name.h"
#include "harness/symbols/stripped_cub.h"

static bool read_pool(struct field entry, struct named_pool *pool)
{
    *pool = (struct named_pool){
        .node = entry.node,
        .cache.advice = "the plan lists it under 'pools'",
    };
    if (!read_keys(entry, "inside name") ||
        !require(entry, "inside", "a function of the pool that calls CUDA, or a glob") ||
        !read_texts(field_of(entry, "inside"), &pool->inside))
        return false;
    pool->cache.name = pool->inside.items[0];
    return read_text(field_of(entry, "name"), &pool->cache.name);
}

bool read_pools(struct field field, named_pool_list *pools)
{
    struct named_pool pool;

    if (!field.node)
        return true;
    if (field.node->type != NODE_LIST)
        return refuse(field, "a list of entries, each starting with '- '");
    FOR_EACH (item, field.node->items) {
        if (!read_pool((struct field){field.key, *item, field.error}, &pool))
            return false;
        PUSH(*pools, pool);
    }
    return true;
}

/* Python's methods may be named with their class, and a frame with no name by its place. */
static bool frame_matches(const char *glob, const struct frame *frame)
{
    if (!frame->is_python)
        return !frame->function && frame->module && fnmatch(glob, frame_place(frame), 0) == 0;

    const char *class = strchr(glob, '.') ? python_class_of(frame) : NULL;
    return class && fnmatch(glob, format("%s.%s", class, frame->function), 0) == 0;
}

static bool is_inside(const struct stack *stack, const char *glob)
{
    FOR_EACH (frame, stack->all)
        if (frame_matches(glob, frame))
            return true;
    return stack_is_inside(stack, glob);
}

static const struct cache *find_named_pool(const struct plan *plan, const struct stack *stack)
{
    FOR_EACH (pool, plan->pools)
        FOR_EACH (glob, pool->inside)
            if (is_inside(stack, *glob))
                return &pool->cache;
    return NULL;
}

void pools_attribute(const struct plan *plan, enum call_class class, struct stack *stack)
{
    const struct cache *named = find_named_pool(plan, stack);

    if (named)
        stack->cache = named;
    if (!stack->cache && !stack->library && stack->native.count &&
        is_stripped_cub(&stack->native.items[0]))
        stack->cache = &cub_cache;
    stack->is_uncached = plan->no_cache && stack->cache && !stack->library &&
                         class == CLASS_ALLOC && cache_was_bypassed(stack->cache, &stack->native);
}
