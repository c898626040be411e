/* Keeps the ledger's objects, and finds them by address or handle. No two overlap. Pure. */
#ifndef CUFAULT_INJECT_MODEL_STORE_H
#define CUFAULT_INJECT_MODEL_STORE_H

#include "common/state/object.h"
#include "inject/model/footprint.h"
#include "inject/model/tree.h"

enum {
    STORE_RECENT_BITS = 8
};

/* Starts zeroed. */
struct store {
    struct tree trees[KIND_COUNT];                 /* kinds that share addresses share a tree */
    struct object *recent[1 << STORE_RECENT_BITS]; /* some of the last to be put, by their ids */
    struct slabs places;
};

/* Some object that shares addresses with `kind` and overlaps the range; or NULL. */
struct object *store_find(const struct store *store, enum object_kind kind, uint64_t id,
                          uint64_t size);

/*
 * Returns a copy of `object` that is now in the store, or else an object that overlaps it, and
 * sets `*is_new` to tell which. NULL if there is no memory.
 */
struct object *store_put(struct store *store, const struct object *object, bool *is_new);

/* Writes `object` over `old`, if it starts there too and reaches no further. */
bool store_replace(struct store *store, struct object *old, const struct object *object);

void store_remove(struct store *store, struct object *object);
void store_clear(struct store *store);

/* The highest address that an object covers. */
uint64_t object_last_id(const struct object *object);

#endif
