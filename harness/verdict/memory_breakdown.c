#include "harness/verdict/memory_breakdown.h"

#include "common/sizes.h"
#include "harness/symbols/stack_text.h"
#include "harness/util/table.h"

const char *const holder_type_names[] = {[HOLDER_LIVE] = "live",
                                         [HOLDER_CACHE] = "cache",
                                         [HOLDER_IDLE] = "pool-reserve",
                                         [HOLDER_LIBRARY] = "library",
                                         [HOLDER_CONTEXT] = "context",
                                         [HOLDER_GRAPHS] = "graphs",
                                         [HOLDER_DELAYED] = "delayed",
                                         [HOLDER_MANAGED] = "managed",
                                         [HOLDER_ROUNDING] = "rounding",
                                         [HOLDER_TENSORS] = "tensors",
                                         NULL};

static void add(holder_list *holders, struct memory_holder new)
{
    if (!new.bytes)
        return;
    for (size_t i = 0; new.owner &&i < holders->count; i++) {
        struct memory_holder *holder = &holders->items[i];

        if (holder->type == new.type &&
            holder->process == new.process &&same(holder->owner, new.owner)) {
            holder->bytes += new.bytes;
            holder->is_idle |= new.is_idle;
            holder->holds_tensors |= new.holds_tensors;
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
    struct memory_holder holder = {HOLDER_LIVE, process, .bytes = bytes};

    if (stack->is_tensor) {
        /* Even one that is empty shows that its pool's tensors are seen. */
        PUSH(*holders, (struct memory_holder){HOLDER_TENSORS, process, stack->cache->name, stack,
                                              .bytes = bytes});
        return;
    }
    if (library) {
        holder.type = HOLDER_LIBRARY;
        holder.owner = library;
    } else if (stack_pool(stack) || totals->holds_tensors) {
        holder.type = HOLDER_CACHE;
        holder.owner = stack->cache ? stack->cache->name : NULL;
        holder.is_idle = holder.holds_tensors = totals->holds_tensors;
    }
    holder.stack = holder.owner ? NULL : stack;
    add(holders, holder);
    add(holders,
        (struct memory_holder){HOLDER_IDLE, process, NULL, stack, .bytes = totals->idle_bytes});
}

/*
 * Takes the tensors' bytes from the caches, and returns how many it found there. A framework's lie
 * in the cache of its name. Those of another pool may also lie in any that has held such tensors.
 */
static uint64_t take_from(const holder_list *caches, const struct memory_holder *tensors)
{
    uint64_t wanted = tensors->bytes;

    for (int turn = 0; turn < (tensors->stack->cache->has_switch ? 1 : 2); turn++) {
        FOR_EACH (cache, *caches) {
            if (turn ? !cache->holds_tensors : !same(cache->owner, tensors->owner))
                continue;

            uint64_t bytes = min_u64(cache->bytes, wanted);
            cache->is_idle = true;
            cache->bytes -= bytes;
            wanted -= bytes;
        }
    }
    return tensors->bytes - wanted;
}

void breakdown_take_out_tensors(holder_list *holders, size_t first)
{
    holder_list caches = {0};
    holder_list others = {0};

    for (size_t i = first; i < holders->count; i++)
        if (holders->items[i].type == HOLDER_CACHE)
            PUSH(caches, holders->items[i]);
        else
            PUSH(others, holders->items[i]);
    holders->count = first;
    FOR_EACH (holder, others) {
        holder->bytes = holder->type == HOLDER_TENSORS ? take_from(&caches, holder) : holder->bytes;
        if (holder->bytes)
            PUSH(*holders, *holder);
    }
    FOR_EACH (cache, caches)
        if (cache->bytes)
            PUSH(*holders, *cache);
}

/* One line of a script may make tensors through many stacks, as one for each layer of a model. */
static void merge_tensors_by_place(holder_list *holders)
{
    struct table places = {0};
    size_t count = 0;

    FOR_EACH (holder, *holders) {
        const char *key =
            holder->type == HOLDER_TENSORS
                ? format("%u %s %s", holder->process, holder->owner, stack_text(holder->stack))
                : NULL;
        struct memory_holder *earlier = key ? table_get(&places, key) : NULL;

        if (earlier) {
            earlier->bytes += holder->bytes;
            continue;
        }
        holders->items[count] = *holder;
        if (key)
            table_set(&places, key, &holders->items[count]);
        count++;
    }
    holders->count = count;
}

static int compare_holders(const void *left, const void *right)
{
    return compare_numbers(((const struct memory_holder *)right)->bytes,
                           ((const struct memory_holder *)left)->bytes);
}

void breakdown_sort(holder_list *holders)
{
    merge_tensors_by_place(holders);
    SORT(*holders, compare_holders);
}
