#include "harness/verdict/memory_breakdown.h"

const char *const holder_type_names[] = {
    [HOLDER_LIVE] = "live",         [HOLDER_CACHE] = "cache",
    [HOLDER_IDLE] = "pool-reserve", [HOLDER_LIBRARY] = "library",
    [HOLDER_CONTEXT] = "context",   [HOLDER_GRAPHS] = "graphs",
    [HOLDER_DELAYED] = "delayed",   [HOLDER_MANAGED] = "managed",
    [HOLDER_ROUNDING] = "rounding", NULL};

static void add(holder_list *holders, struct memory_holder new)
{
    if (!new.bytes)
        return;
    FOR_EACH (holder, *holders) {
        if (new.owner && same(holder->owner, new.owner) && holder->process == new.process) {
            holder->bytes += new.bytes;
            return;
        }
    }
    PUSH(*holders, new);
}

void breakdown_add(holder_list *holders, uint32_t process, enum holder_type type, uint64_t bytes)
{
    add(holders, (struct memory_holder){.type = type, .process = process, .bytes = bytes});
}

void breakdown_add_site(holder_list *holders, uint32_t process, enum call_id call,
                        const struct stack *stack, const struct site_totals *totals)
{
    uint64_t bytes = totals_live(totals).bytes;
    const char *library = stack_library_of(stack, call);

    if (library)
        add(holders, (struct memory_holder){HOLDER_LIBRARY, process, library, NULL, bytes});
    else if (stack_pool(stack))
        add(holders,
            (struct memory_holder){HOLDER_CACHE, process, stack->cache->name, NULL, bytes});
    else
        add(holders, (struct memory_holder){HOLDER_LIVE, process, NULL, stack, bytes});
    add(holders, (struct memory_holder){HOLDER_IDLE, process, NULL, stack, totals->idle_bytes});
}

static int compare_holders(const void *left, const void *right)
{
    return compare_numbers(((const struct memory_holder *)right)->bytes,
                           ((const struct memory_holder *)left)->bytes);
}

void breakdown_sort(holder_list *holders)
{
    SORT(*holders, compare_holders);
}
