#include "harness/verdict/portions.h"

const char *const portion_type_names[] = {
    [PORTION_LIVE] = "live",       [PORTION_CACHE] = "cache",     [PORTION_IDLE] = "pool-reserve",
    [PORTION_LIBRARY] = "library", [PORTION_CONTEXT] = "context", [PORTION_GRAPHS] = "graphs",
    [PORTION_DELAYED] = "delayed", [PORTION_MANAGED] = "managed", [PORTION_ROUNDING] = "rounding", NULL
};

static void add(portion_list *portions, struct portion new)
{
    if (!new.bytes)
        return;
    FOR_EACH (portion, *portions) {
        if (new.owner && same(portion->owner, new.owner) && portion->process == new.process) {
            portion->bytes += new.bytes;
            return;
        }
    }
    PUSH(*portions, new);
}

void portions_add(portion_list *portions, uint32_t process, enum portion_type type, uint64_t bytes)
{
    add(portions, (struct portion){.type = type, .process = process, .bytes = bytes});
}

void portions_add_site(portion_list *portions, uint32_t process, enum call_id call,
                       const struct stack *stack, const struct account *account)
{
    uint64_t bytes = account_live(account).bytes;
    const char *library = stack_library_of(stack, call);

    if (library)
        add(portions, (struct portion){PORTION_LIBRARY, process, library, NULL, bytes});
    else if (stack_pool(stack))
        add(portions, (struct portion){PORTION_CACHE, process, stack->cache->name, NULL, bytes});
    else
        add(portions, (struct portion){PORTION_LIVE, process, NULL, stack, bytes});
    add(portions, (struct portion){PORTION_IDLE, process, NULL, stack, account->idle_bytes});
}

static int compare_portions(const void *left, const void *right)
{
    const struct portion *a = left;
    const struct portion *b = right;

    return (a->bytes < b->bytes) - (a->bytes > b->bytes);
}

void portions_sort(portion_list *portions)
{
    SORT(*portions, compare_portions);
}
