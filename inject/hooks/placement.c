#include "inject/hooks/placement.h"

#include "inject/record/recorder.h"
#include "inject/record/session.h"

static CUstream stream_of(const struct invocation *call)
{
    if (call->arguments.stream)
        return call->arguments.stream;
    return call_is_per_thread(call->id) ? CU_STREAM_PER_THREAD : CU_STREAM_LEGACY;
}

uint64_t placement_stream(const struct invocation *call)
{
    static _Thread_local char this_thread;

    return stream_of(call) == CU_STREAM_PER_THREAD ? ID(&this_thread) : ID(stream_of(call));
}

/* The legacy default stream cannot capture, and asking about it may disturb a stream that does. */
static bool is_captured(const struct invocation *call)
{
    return stream_of(call) != CU_STREAM_LEGACY && driver_is_capturing(stream_of(call));
}

static bool is_stream_ordered(const struct call *row)
{
    return row->kind == KIND_ASYNC || row->effect == EFFECT_GRAPH_LAUNCH;
}

void placement_ask_driver(struct invocation *call)
{
    const struct call *row = &calls[call->id];
    const CUmemLocation *location = call->arguments.location;
    struct placement *placement = &call->placement;
    bool needs_context = kinds[row->kind].in_context || is_stream_ordered(row);

    placement->context = ID(driver_current_context());
    placement->device = placement->context ? driver_current_device() : -1;
    placement->usable = needs_context ? placement->device >= 0 : driver_is_initialised();
    placement->on_host = row->class == CLASS_PINNED;
    placement->captured = is_stream_ordered(row) && is_captured(call);
    if (call->arguments.names_device) {
        placement->device = call->arguments.device;
        placement->usable = true;
    }
    if (row->effect == EFFECT_PRIMARY_START)
        placement->primary_is_active = driver_primary_is_active(placement->device);
    placement->managed = call->arguments.managed;
    if (location && !placement->managed) {
        placement->on_host = location->type != CU_MEM_LOCATION_TYPE_DEVICE;
        placement->device = placement->on_host ? -1 : location->id;
    }
}

static bool follow(struct placement *placement, const struct ledger *ledger, enum object_kind kind,
                   uint64_t id)
{
    const struct object *object = id ? ledger_find(ledger, kind, id, 0) : NULL;

    if (!object || object->state != OBJECT_LIVE)
        return false;
    placement->managed = object->managed;
    if (!object->managed)
        placement->device = object->device;
    placement->on_host = object->on_host;
    return true;
}

void placement_ask_ledger(struct invocation *call, const struct ledger *ledger)
{
    const struct call *row = &calls[call->id];
    struct placement *placement = &call->placement;

    if (is_stream_ordered(row)) {
        /* A stream brings its own context. */
        placement->usable |= follow(placement, ledger, KIND_STREAM, ID(call->arguments.stream));
        follow(placement, ledger, KIND_POOL, call->arguments.source);
    } else if (row->effect == EFFECT_MAP) {
        follow(placement, ledger, KIND_PHYSICAL, call->arguments.source);
    }
}

void placement_find_card(struct placement *placement)
{
    static _Atomic int known[MAX_DEVICES]; /* 0 until asked: that is no device's card */
    int device = placement->device;
    unsigned char uuid[16];

    placement->card = placement->on_host ? HOST_CARD : NO_CARD;
    if (placement->on_host || device < 0 || device >= MAX_DEVICES)
        return;
    if (!known[device] && driver_uuid(device, uuid))
        known[device] = card_find(session.run, card_id(uuid));
    if (known[device] == NO_CARD)
        session_note_gap(GAP_RECORDS);
    if (known[device])
        placement->card = known[device];
}
