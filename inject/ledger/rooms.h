/*
 * Counts the room that a shortage leaves: the requested bytes that have been released since it
 * began, less those of the blocks that have been made. Each class of memory has its own shortage,
 * and each card its own room.
 */
#ifndef CUFAULT_INJECT_LEDGER_ROOMS_H
#define CUFAULT_INJECT_LEDGER_ROOMS_H

#include "common/state/object.h"
#include "inject/ledger/footprint.h"

enum {
    MEMORY_CLASSES = CLASS_TENSOR + 1
};

struct rooms {
    _Atomic unsigned
        open; /* A bit for each class that is counted. It may be read without a lock. */
    uint64_t tensors_since; /* The ledger's serial number when the count of tensors began. */
    /*
     * The last place is for the tensors of a pool that has no device. A room can fall below zero,
     * when two threads take it at once, or a pool hands out a block without asking.
     */
    int64_t bytes[MEMORY_CLASSES][MAX_CARDS + 1];
};

/*
 * Returns the class of the room that such an object takes, or CLASS_NONE. Managed memory takes
 * none, as a full card still gives it out.
 */
enum call_class room_class(enum object_kind kind, enum charge_type charge_type, bool on_host);

/* Takes away all the room of a class. `serial` is that of the ledger's newest object. */
void rooms_open(struct rooms *rooms, enum call_class class, uint64_t serial);
void rooms_close(struct rooms *rooms, enum call_class class);

static inline bool rooms_are_open(const struct rooms *rooms, enum call_class class)
{
    return class_takes_memory(class) && rooms->open >> class & 1;
}

uint64_t rooms_left(const struct rooms *rooms, enum call_class class, int card);

void rooms_take(struct rooms *rooms, const struct object *object);

/* `holds_tensor` says that the object is a driver's block that a pool has handed out whole. */
void rooms_give(struct rooms *rooms, const struct object *object, bool holds_tensor);

#endif
