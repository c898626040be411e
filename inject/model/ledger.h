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

#include "inject/model/store.h"

enum {
    LEDGER_REMEMBERED = 16384 /* released objects kept to recognise their later use */
};

TAILQ_HEAD(object_list, object);

struct ledger {
    struct store store;
    struct object_list live, ended;
    size_t ended_count;
    uint64_t serial;
    int64_t device_bytes; /* as requested */
    uint64_t cache_bytes; /* the part of that in frameworks' pools */
    struct footprint footprint;
    uint64_t time; /* set by the caller, to date peaks and troughs */
};

/* A release, as known before the driver is called. */
struct release {
    enum object_kind kind;
    uint64_t id;
    uint64_t ticket; /* ledger->serial at that time */
    uint32_t site;
    bool in_library; /* made from inside a hooked library call */
};

void ledger_init(struct ledger *ledger);

/* Forgets every object, and touches no account. */
void ledger_clear(struct ledger *ledger);

/* Adds a copy of `object`, with `made_in` as in its ties. False if there is no memory for it. */
bool ledger_add(struct ledger *ledger, const struct object *object, uint64_t made_in);

/*
 * The same in two steps, over the entry of an ended object. Between them the caller changes what
 * differs, except that the id stays and the size cannot grow.
 */
void ledger_reopen(struct ledger *ledger, struct object *object);
void ledger_enter(struct ledger *ledger, struct object *entry);

/* Remembers where the program was given a live plan. */
void ledger_note_storage(struct object *plan, uint64_t address);

/* Some object, live or not, that shares addresses with `kind` and overlaps the range; or NULL. */
struct object *ledger_find(const struct ledger *ledger, enum object_kind kind, uint64_t id,
                           uint64_t size);

/* The device memory that is held now, which is `time`. */
struct level ledger_level(const struct ledger *ledger, uint64_t time);

void ledger_release(struct ledger *ledger, const struct release *release);
void ledger_release_found(struct ledger *ledger, struct object *object,
                          const struct release *release);
void ledger_unmap(struct ledger *ledger, const struct release *release, uint64_t size);
void ledger_retain(struct ledger *ledger, uint64_t handle);
void ledger_end_context(struct ledger *ledger, uint64_t context, uint64_t ticket);

/*
 * Settles what a library call made and did not release; `made_in` is the serial number of the
 * first. It goes to `handle`, or if that is NULL is tallied in `kept`. False if there is no
 * memory for that.
 */
bool ledger_settle(struct ledger *ledger, uint64_t made_in, struct object *handle,
                   struct amount *kept);

#endif
