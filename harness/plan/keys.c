/* Checks the keys of a mapping, and brings them into their usual spelling and order. */
#include "harness/plan/values.h"
#include "harness/util/spelling.h"

/* The keys that head a list or a mapping. People leave them empty when they comment lines out. */
static const char sections[] =
    "faults memory changes frees expect env baseline pools accept stop options plan";

bool is_empty_section(const char *key, const struct node *value)
{
    if (value->type != NODE_NULL)
        return false;

    text_list names = split(sections, ' ');
    return find_word(key, &names) != NULL;
}

bool check_key_is_single(struct field map, const struct node *key)
{
    for (const struct node **other = map.node->keys.items; *other != key; other++)
        if (!key->is_merged && !(*other)->is_merged && same_word((*other)->text, key->text))
            return FAIL_AT(map.error, key->place, "duplicate key '%s'; it is also at %s", key->text,
                           (*other)->place);
    return true;
}

/* A mapping's own key comes before one that was merged into it. The count if there is neither. */
static size_t index_of(const struct node *map, const char *name)
{
    size_t found = map->keys.count;

    for (size_t i = 0; i < map->keys.count; i++)
        if (same_word(map->keys.items[i]->text, name) &&
            (found == map->keys.count || !map->keys.items[i]->is_merged))
            found = i;
    return found;
}

static void tidy(struct node *map, const text_list *names)
{
    const struct node written = *map;

    map->keys = map->items = (node_list){0};
    FOR_EACH (name, *names) {
        size_t i = index_of(&written, *name);

        if (i == written.keys.count || is_empty_section(*name, written.items.items[i]))
            continue;
        node_respell(written.keys.items[i], *name);
        PUSH(map->keys, written.keys.items[i]);
        PUSH(map->items, written.items.items[i]);
    }
}

/* An editor finds its schema by the first, and the others are places to define anchors in. */
static bool is_for_other_tools(const char *key)
{
    return same_word(key, "$schema") || starts_with(key, "x-") || starts_with(key, "X-");
}

static bool read_map(struct field field, const char *known, bool is_document)
{
    text_list names = split(known, ' ');

    if (!field.node)
        return true;
    if (field.node->type != NODE_MAP)
        return refuse(field, format("a mapping with keys such as '%s'", names.items[0]));
    FOR_EACH (key, field.node->keys) {
        const char *text = (*key)->text;

        if (is_document && is_for_other_tools(text))
            continue;
        if (!find_word(text, &names))
            return FAIL_AT(
                field.error, (*key)->place, "unknown key '%s' in '%s'%s", text, field.key,
                strchr(text, ':') ? "; put a space after the colon" : suggest(text, &names, NULL));
        if (!check_key_is_single(field, *key))
            return false;
    }
    tidy((struct node *)field.node, &names);
    return true;
}

bool read_keys(struct field field, const char *known)
{
    return read_map(field, known, false);
}

bool read_document_keys(struct field root, const char *known, int version)
{
    if (!read_map(root, known, true))
        return false;
    if (!node_get(root.node, "version"))
        node_set((struct node *)root.node, "version", node_number((uint64_t)version));
    return true;
}
