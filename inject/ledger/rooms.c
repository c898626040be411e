#include "inject/ledger/rooms.h"

#include "common/rare.h"

static int place_of(int card)
{
    return card == NO_CARD ? MAX_CARDS : card;
}

enum call_class room_class(enum object_kind kind, enum charge_type charge_type, bool on_host)
{
    if (kind == KIND_TENSOR)
        return CLASS_TENSOR;
    if (!kinds[kind].is_memory || charge_type == CHARGE_NONE || charge_type == CHARGE_MANAGED)
        return CLASS_NONE;
    return on_host ? CLASS_PINNED : CLASS_ALLOC;
}

RARE void rooms_open(struct rooms *rooms, enum call_class class, uint64_t serial)
{
    for (int place = 0; place <= MAX_CARDS; place++)
        if (rooms->bytes[class][place] > 0 || !rooms_are_open(rooms, class))
            rooms->bytes[class][place] = 0;
    if (class == CLASS_TENSOR)
        rooms->tensors_since = serial;
    rooms->open |= 1U << class;
}

void rooms_close(struct rooms *rooms, enum call_class class)
{
    rooms->open &= ~(1U << class);
}

uint64_t rooms_left(const struct rooms *rooms, enum call_class class, int card)
{
    int64_t bytes = rooms->bytes[class][place_of(card)];

    return bytes > 0 ? (uint64_t)bytes : 0;
}

/* A pool may report any size, so the sum is left as it is if it would overflow. */
static void change(struct rooms *rooms, enum call_class class, const struct object *object,
                   int sign)
{
    int64_t *room =
        rooms_are_open(rooms, class) ? &rooms->bytes[class][place_of(object->card)] : NULL;
    int64_t sum;

    if (room && object->size <= INT64_MAX &&
        !__builtin_add_overflow(*room, sign * (int64_t)object->size, &sum))
        *room = sum;
}

RARE void rooms_take(struct rooms *rooms, const struct object *object)
{
    change(rooms, room_class(object->kind, object->charge_type, object->on_host), object, -1);
}

/*
 * A pool could fill the place of one of the program's own blocks, so freeing one makes room for
 * tensors too. A block that was made during their shortage took none of that room, and gives none.
 */
RARE void rooms_give(struct rooms *rooms, const struct object *object, bool holds_tensor)
{
    enum call_class class = room_class(object->kind, object->charge_type, object->on_host);

    change(rooms, class, object, 1);
    if (class == CLASS_ALLOC && !object->is_cache && !holds_tensor &&
        object->serial <= rooms->tensors_since)
        change(rooms, CLASS_TENSOR, object, 1);
}
