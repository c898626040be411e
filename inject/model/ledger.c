#include "inject/model/ledger.h"

#include <search.h>
#include <stdlib.h>

#include "common/sizes.h"
#include "inject/model/accounts.h"

static enum object_kind tree_of(enum object_kind kind)
{
    return kinds[kind].is_memory && kinds[kind].is_range ? KIND_DEVICE : kind;
}

static uint64_t last_id(const struct object *object)
{
    uint64_t extent = kinds[object->kind].is_range && object->size ? object->size - 1 : 0;
    return extent > UINT64_MAX - object->id ? UINT64_MAX : object->id + extent;
}

/* Objects in a tree never overlap, so treating overlap as equality orders them and finds ranges. */
static int compare_ranges(const void *left, const void *right)
{
    const struct object *a = left;
    const struct object *b = right;

    if (last_id(a) < b->id)
        return -1;
    return last_id(b) < a->id;
}

struct object *ledger_find(const struct ledger *ledger, enum object_kind kind, uint64_t id,
                           uint64_t size)
{
    struct object key = {.kind = kind, .id = id, .size = size};
    struct object **node = tfind(&key, &ledger->trees[tree_of(kind)], compare_ranges);
    return node ? *node : NULL;
}

static void forget(struct ledger *ledger, struct object *object)
{
    if (object->owner)
        accounts_disown(object, ledger->time);
    tdelete(object, &ledger->trees[tree_of(object->kind)], compare_ranges);
    TAILQ_REMOVE(&ledger->ended, object, link);
    ledger->ended_count--;
    free(object);
}

static void retire(struct ledger *ledger, struct object *object, enum object_state state)
{
    while (!LIST_EMPTY(&object->owned))
        accounts_disown(LIST_FIRST(&object->owned), ledger->time);
    if (state == OBJECT_RELEASED)
        accounts_remove(object, ledger->time);
    else
        accounts_reclaim(object);
    ledger->device_bytes -= (int64_t)object_device_bytes(object);
    ledger->cache_bytes -= object->is_cache ? object_device_bytes(object) : 0;
    footprint_remove(&ledger->footprint, &object->charge, state == OBJECT_RELEASED);
    object->state = state;
    TAILQ_REMOVE(&ledger->live, object, link);
    TAILQ_INSERT_TAIL(&ledger->ended, object, link);
    ledger->ended_count++;
}

static void retire_if_unused(struct ledger *ledger, struct object *object)
{
    if (!object->references && !object->mappings)
        retire(ledger, object, OBJECT_RELEASED);
}

static struct object *live_allocation(const struct ledger *ledger, uint64_t handle)
{
    struct object *object = ledger_find(ledger, KIND_PHYSICAL, handle, 0);
    return object && object->state == OBJECT_LIVE ? object : NULL;
}

/* Ends an object that the driver no longer has, whatever still refers to it here. */
static void end(struct ledger *ledger, struct object *object)
{
    struct object *backing = object->backing ? live_allocation(ledger, object->backing) : NULL;

    retire(ledger, object, OBJECT_RELEASED);
    if (backing && backing->serial < object->serial) {
        backing->mappings--;
        retire_if_unused(ledger, backing);
    }
}

static void make_room(struct ledger *ledger, const struct object *newcomer)
{
    struct object *old;

    while ((old = ledger_find(ledger, newcomer->kind, newcomer->id, newcomer->size))) {
        if (old->state == OBJECT_LIVE)
            end(ledger, old);
        forget(ledger, old);
    }
    while (ledger->ended_count > LEDGER_REMEMBERED)
        forget(ledger, TAILQ_FIRST(&ledger->ended)); // NOLINT(clang-analyzer-unix.Malloc)
}

bool ledger_add(struct ledger *ledger, const struct object *object)
{
    make_room(ledger, object);

    struct object *entry = malloc(sizeof *entry);
    if (!entry)
        return false;
    *entry = *object;
    if (!tsearch(entry, &ledger->trees[tree_of(entry->kind)], compare_ranges)) {
        free(entry);
        return false;
    }
    entry->state = OBJECT_LIVE;
    entry->serial = ++ledger->serial;
    entry->references = 1;
    TAILQ_INSERT_TAIL(&ledger->live, entry, link);
    ledger->device_bytes += (int64_t)object_device_bytes(entry);
    ledger->cache_bytes += entry->is_cache ? object_device_bytes(entry) : 0;
    footprint_add(&ledger->footprint, &entry->charge);
    accounts_add(entry, ledger->time);

    struct object *backing = entry->backing ? live_allocation(ledger, entry->backing) : NULL;
    if (backing)
        backing->mappings++;
    return true;
}

void ledger_release(struct ledger *ledger, const struct release *release)
{
    struct object *object = ledger_find(ledger, release->kind, release->id, 0);

    if (!object || object->id != release->id || object->state != OBJECT_LIVE ||
        object->serial > release->ticket || !object->references)
        return;
    object->freed_at = release->site;
    object->references--;

    /* As the program exits, a library may clean up behind a handle that was never destroyed. */
    if (object->owner && !release->in_library && !object->references && !object->mappings)
        retire(ledger, object, OBJECT_RECLAIMED);
    else
        retire_if_unused(ledger, object);
}

/* The mapping with the lowest address in a range. */
static struct object *first_mapping(const struct ledger *ledger, uint64_t start, uint64_t size)
{
    struct object *first = ledger_find(ledger, KIND_MAPPING, start, size);
    struct object *lower;

    while (first && first->id > start &&
           (lower = ledger_find(ledger, KIND_MAPPING, start, first->id - start)))
        first = lower;
    return first;
}

void ledger_unmap(struct ledger *ledger, const struct release *release, uint64_t size)
{
    uint64_t start = release->id;
    uint64_t limit = start + size;
    struct object *mapping;

    while (start < limit && (mapping = first_mapping(ledger, start, limit - start))) {
        start = last_id(mapping) + 1;
        if (mapping->state == OBJECT_LIVE && mapping->serial <= release->ticket) {
            mapping->freed_at = release->site;
            end(ledger, mapping);
        }
    }
}

void ledger_retain(struct ledger *ledger, uint64_t handle)
{
    struct object *object = live_allocation(ledger, handle);
    if (object)
        object->references++;
}

void ledger_end_context(struct ledger *ledger, uint64_t context, uint64_t ticket)
{
    struct object *next;

    for (struct object *object = TAILQ_FIRST(&ledger->live); object; object = next) {
        next = TAILQ_NEXT(object, link);
        if (kinds[object->kind].in_context && object->context == context &&
            object->serial <= ticket)
            retire(ledger, object, OBJECT_RECLAIMED);
    }
}

void ledger_settle(struct ledger *ledger, uint64_t made_in, struct object *handle,
                   struct amount *kept)
{
    for (struct object *object = TAILQ_LAST(&ledger->live, object_list);
         object && object->serial >= made_in; object = TAILQ_PREV(object, object_list, link)) {
        if (object->made_in != made_in || !object->account || object == handle)
            continue;
        if (handle)
            accounts_adopt(object, handle, ledger->time);
        else if (kept && object_bytes(object))
            accounts_strand(object, kept);
    }
}

void ledger_init(struct ledger *ledger)
{
    *ledger = (struct ledger){0};
    TAILQ_INIT(&ledger->live);
    TAILQ_INIT(&ledger->ended);
}

void ledger_clear(struct ledger *ledger)
{
    for (int kind = 0; kind < KIND_COUNT; kind++)
        tdestroy(ledger->trees[kind], free);
    footprint_clear(&ledger->footprint);
    ledger_init(ledger);
}

struct level ledger_level(const struct ledger *ledger, uint64_t time)
{
    const struct footprint *footprint = &ledger->footprint;
    struct level level = {.at = time,
                          .in_use = beyond((uint64_t)ledger->device_bytes, ledger->cache_bytes),
                          .cached = ledger->cache_bytes};
    uint64_t held = 0;

    for (uint64_t cards = footprint->used & ~(UINT64_C(1) << HOST_CARD); cards;
         cards &= cards - 1) {
        held += footprint->holdings[__builtin_ctzll(cards)].held;
        level.cached += footprint->holdings[__builtin_ctzll(cards)].idle;
    }
    level.overhead = beyond(held, level.in_use + level.cached);
    return level;
}
