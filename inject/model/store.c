#include "inject/model/store.h"

#include "common/hash.h"
#include "inject/model/heap.h"

static enum object_kind tree_of(enum object_kind kind)
{
    return kinds[kind].is_memory && kinds[kind].is_range ? KIND_DEVICE : kind;
}

uint64_t object_last_id(const struct object *object)
{
    uint64_t extent = kinds[object->kind].is_range && object->size ? object->size - 1 : 0;
    return extent > UINT64_MAX - object->id ? UINT64_MAX : object->id + extent;
}

/* Objects in a tree never overlap, so treating overlap as equality orders them and finds ranges. */
static int compare_ranges(const void *left, const void *right)
{
    const struct object *a = left;
    const struct object *b = right;

    if (a->id < b->id)
        return object_last_id(a) < b->id ? -1 : 0;
    return object_last_id(b) < a->id;
}

static size_t recent_place(uint64_t id)
{
    return hash_place(id, STORE_RECENT_BITS);
}

static struct object *find_recent(const struct store *store, enum object_kind kind, uint64_t id)
{
    struct object *object = store->recent[recent_place(id)];

    return object && object->id == id && tree_of(object->kind) == tree_of(kind) ? object : NULL;
}

struct object *store_find(const struct store *store, enum object_kind kind, uint64_t id,
                          uint64_t size)
{
    struct object *object = find_recent(store, kind, id);
    if (object)
        return object;

    struct object key = {.kind = (uint8_t)kind, .id = id, .size = size};
    return tree_find(&store->trees[tree_of(kind)], &key, compare_ranges);
}

struct object *store_put(struct store *store, const struct object *object, bool *is_new)
{
    struct object *copy = find_recent(store, object->kind, object->id);

    *is_new = false;
    if (copy || !(copy = slabs_take(&store->places, sizeof *copy)))
        return copy;
    *copy = *object;

    struct object *filed = tree_add(&store->trees[tree_of(copy->kind)], copy, compare_ranges);
    *is_new = filed == copy;
    if (*is_new)
        store->recent[recent_place(copy->id)] = copy;
    else
        slabs_give(&store->places, copy);
    return filed;
}

bool store_replace(struct store *store, struct object *old, const struct object *object)
{
    if (object->id != old->id || object_last_id(object) > object_last_id(old))
        return false;
    *old = *object;
    store->recent[recent_place(old->id)] = old;
    return true;
}

void store_remove(struct store *store, struct object *object)
{
    if (store->recent[recent_place(object->id)] == object)
        store->recent[recent_place(object->id)] = NULL;
    tree_remove(&store->trees[tree_of(object->kind)], object, compare_ranges);
    slabs_give(&store->places, object);
}

static void free_ties(void *object)
{
    heap_give(((struct object *)object)->ties);
}

void store_clear(struct store *store)
{
    for (int kind = 0; kind < KIND_COUNT; kind++)
        tree_clear(&store->trees[kind], free_ties);
    slabs_clear(&store->places);
    *store = (struct store){0};
}
