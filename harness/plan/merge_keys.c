#include "harness/plan/merge_keys.h"

#include "harness/util/table.h"

/* With text as its value, `<<` is a key like any other. */
static bool is_merge(const struct node *map, size_t index)
{
    enum node_type type = map->items.items[index]->type;

    return same(map->keys.items[index]->text, "<<") && (type == NODE_MAP || type == NODE_LIST);
}

static void add_missing(struct node *map, const struct node *source, struct table *taken)
{
    for (size_t i = 0; i < source->keys.count; i++) {
        struct node *key = node_copy(source->keys.items[i]);

        if (table_get(taken, key->text))
            continue;
        table_set(taken, key->text, key);
        key->is_merged = true;
        PUSH(map->keys, key);
        PUSH(map->items, source->items.items[i]);
    }
}

/* Of several mappings, the first that has a key gives its value. */
static bool add_sources(struct node *map, const struct node *value, struct table *taken,
                        struct error *error)
{
    if (value->type == NODE_MAP) {
        add_missing(map, value, taken);
        return true;
    }
    FOR_EACH (source, value->items) {
        if ((*source)->type != NODE_MAP)
            return FAIL_AT(error, (*source)->place, "'<<' takes a mapping, or a list of mappings");
        add_missing(map, *source, taken);
    }
    return true;
}

bool merge_keys(struct node *map, struct error *error)
{
    if (!node_get(map, "<<"))
        return true;

    const struct node written = *map;
    struct table taken = {0};
    for (size_t i = 0; i < written.keys.count; i++)
        if (!is_merge(&written, i))
            table_set(&taken, written.keys.items[i]->text, map);
    map->keys = map->items = (node_list){0};
    for (size_t i = 0; i < written.keys.count; i++) {
        if (!is_merge(&written, i)) {
            PUSH(map->keys, written.keys.items[i]);
            PUSH(map->items, written.items.items[i]);
        } else if (!add_sources(map, written.items.items[i], &taken, error)) {
            return false;
        }
    }
    return true;
}
