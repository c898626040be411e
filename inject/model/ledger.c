#include "inject/model/ledger.h"

#include <search.h>
#include <stdlib.h>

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

static uint64_t memory_of(const struct object *object)
{
    return kinds[object->kind].is_memory ? object->size : 0;
}

static int64_t device_memory_of(const struct object *object)
{
    return object->on_host ? 0 : (int64_t)memory_of(object);
}

static void move_amount(struct amount *amount, const struct object *object, int sign)
{
    amount->count += (uint64_t)sign;
    amount->bytes += (uint64_t)sign * memory_of(object);
}

static void follow_peak(const struct ledger *ledger, struct account *account)
{
    uint64_t held = account_live(account).bytes;

    if (held > account->peak_bytes) {
        if (account->peak_bytes - account->trough_bytes > account->fall_bytes) {
            account->fall_bytes = account->peak_bytes - account->trough_bytes;
            account->fall_time = account->trough_at - account->peak_at;
        }
        account->peak_bytes = account->trough_bytes = held;
        account->peak_at = account->trough_at = ledger->time;
    } else if (held < account->trough_bytes) {
        account->trough_bytes = held;
        account->trough_at = ledger->time;
    }
}

static void book(const struct ledger *ledger, const struct object *object, int sign)
{
    struct account *account = object->account;
    if (!account)
        return;
    move_amount(&account->left, object, sign);
    if (object->late)
        move_amount(&account->late, object, sign);
    follow_peak(ledger, account);
}

static void forget(struct ledger *ledger, struct object *object)
{
    tdelete(object, &ledger->trees[tree_of(object->kind)], compare_ranges);
    TAILQ_REMOVE(&ledger->ended, object, link);
    ledger->ended_count--;
    free(object);
}

static void retire(struct ledger *ledger, struct object *object, enum object_state state)
{
    if (state == OBJECT_RELEASED)
        book(ledger, object, -1);
    else if (object->account)
        move_amount(&object->account->reclaimed, object, 1);
    ledger->device_bytes -= device_memory_of(object);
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
    ledger->device_bytes += device_memory_of(entry);
    footprint_add(&ledger->footprint, &entry->charge);
    book(ledger, entry, 1);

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
