/* An entry of the ledger. */
#ifndef CUFAULT_INJECT_MODEL_OBJECT_H
#define CUFAULT_INJECT_MODEL_OBJECT_H

#include <sys/queue.h>

#include "common/state/journal.h"
#include "inject/model/footprint.h"

enum object_state {
    OBJECT_LIVE,
    OBJECT_RELEASED,
    OBJECT_RECLAIMED, /* destroyed with its context; the program never released it */
};

struct object {
    enum object_kind kind;
    uint64_t id;   /* an address or a handle */
    uint64_t size; /* in bytes, or 0 */
    uint64_t context;
    int device;
    bool on_host, managed;
    bool is_cache;           /* a framework's */
    bool late;               /* made after an allocation had failed */
    struct account *account; /* NULL for an object that cannot leak */
    uint32_t made_at;        /* sites, as journal offsets */
    uint32_t freed_at;
    uint64_t backing; /* for a mapping, the VMM allocation behind it */
    struct charge charge;
    uint64_t made_in; /* the same for all that one library call makes, or 0 */

    /* Kept by the ledger. */
    enum object_state state;
    uint64_t serial;
    uint32_t references; /* a VMM allocation lives until these and its mappings are gone */
    uint32_t mappings;
    TAILQ_ENTRY(object) link;
    struct object *owner; /* the library's handle that it was made under, or NULL */
    LIST_HEAD(, object) owned;
    LIST_ENTRY(object) sibling;
    struct amount *kept; /* where it is tallied, if a failed library call left it */
};

static inline uint64_t object_bytes(const struct object *object)
{
    return kinds[object->kind].is_memory ? object->size : 0;
}

static inline uint64_t object_device_bytes(const struct object *object)
{
    return object->on_host ? 0 : object_bytes(object);
}

#endif
