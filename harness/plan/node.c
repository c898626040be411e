#include "harness/plan/node.h"

struct node *node_new(enum node_type type)
{
    struct node *node = NEW(struct node);

    node->type = type;
    return node;
}

struct node *node_scalar(const char *text)
{
    struct node *node = node_new(NODE_SCALAR);

    node->text = text;
    return node;
}

void node_append(struct node *list, const struct node *item)
{
    PUSH(list->items, item);
}

void node_set(struct node *map, const char *key, const struct node *value)
{
    if (!value)
        return;
    PUSH(map->keys, node_scalar(key));
    PUSH(map->items, value);
}

const struct node *node_get(const struct node *map, const char *key)
{
    for (size_t i = 0; map && i < map->keys.count; i++)
        if (same(map->keys.items[i]->text, key))
            return map->items.items[i];
    return NULL;
}
