/*
 * The objects that one process holds, and those it released lately. Pure: no lock, no CUDA.
 *
 * No lock is held during a driver call, so another thread may be handed an address before the
 * release that freed it is recorded. Two rules keep the ledger right: a new object ends whatever
 * it overlaps, and a release only ends objects made before its ticket was taken.
 */
#ifndef CUFAULT_INJECT_MODEL_LEDGER_H
#define CUFAULT_INJECT_MODEL_LEDGER_H

#include <stddef.h>
#include <sys/queue.h>

#include "common/state/journal.h"
#include "inject/model/footprint.h"

enum {
    LEDGER_REMEMBERED = 16384 /* released objects kept to recognise their later use */
};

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
    bool late;               /* made after an allocation had failed */
    struct account *account; /* NULL for an object that cannot leak */
    uint32_t made_at;        /* sites, as journal offsets */
    uint32_t freed_at;
    uint64_t backing; /* for a mapping, the VMM allocation behind it */
    struct charge charge;

    /* Kept by the ledger. */
    enum object_state state;
    uint64_t serial;
    uint32_t references; /* a VMM allocation lives until these and its mappings are gone */
    uint32_t mappings;
    TAILQ_ENTRY(object) link;
};

TAILQ_HEAD(object_list, object);

struct ledger {
    void *trees[KIND_COUNT]; /* tsearch() roots; kinds that share addresses share a tree */
    struct object_list live, ended;
    size_t ended_count;
    uint64_t serial;
    int64_t device_bytes; /* as requested */
    struct footprint footprint;
    uint64_t time; /* set by the caller, to date peaks and troughs */
};

/* A release, as known before the driver is called. */
struct release {
    enum object_kind kind;
    uint64_t id;
    uint64_t ticket; /* ledger->serial at that time */
    uint32_t site;
};

void ledger_init(struct ledger *ledger);

/* Forgets every object, and touches no account. */
void ledger_clear(struct ledger *ledger);

/* Adds a copy of `object`. False if there is no memory for it. */
bool ledger_add(struct ledger *ledger, const struct object *object);

/* Some object, live or not, that shares addresses with `kind` and overlaps the range; or NULL. */
struct object *ledger_find(const struct ledger *ledger, enum object_kind kind, uint64_t id,
                           uint64_t size);

void ledger_release(struct ledger *ledger, const struct release *release);
void ledger_unmap(struct ledger *ledger, const struct release *release, uint64_t size);
void ledger_retain(struct ledger *ledger, uint64_t handle);
void ledger_end_context(struct ledger *ledger, uint64_t context, uint64_t ticket);

#endif
