#include "harness/util/table.h"

#include <search.h>
#include <string.h>

#include "harness/util/memory.h"

struct pair {
    const char *key;
    void *value;
};

static int compare_entries(const void *left, const void *right)
{
    return strcmp(((const struct pair *)left)->key, ((const struct pair *)right)->key);
}

static void keep_entry(void *entry)
{
    (void)entry;
}

static void clear_tree(void *root)
{
    tdestroy(*(void **)root, keep_entry);
}

void *table_get(const struct table *table, const char *key)
{
    struct pair wanted = {key, NULL};
    struct pair **node = table->root ? tfind(&wanted, table->root, compare_entries) : NULL;
    return node ? (*node)->value : NULL;
}

void table_set(struct table *table, const char *key, void *value)
{
    struct pair *entry = NEW(struct pair);

    entry->key = key;
    if (!table->root)
        table->root = allocate_holder(sizeof *table->root, clear_tree);

    struct pair **node = must_exist(tsearch(entry, table->root, compare_entries));
    (*node)->value = value;
}
