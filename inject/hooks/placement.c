#include "inject/hooks/placement.h"

#include "common/state/cards.h"
#include "inject/hooks/captures.h"
#include "inject/record/recorder.h"
#include "inject/record/session.h"

/* The legacy default stream cannot capture, and asking about it may disturb a stream that does. */
static bool is_captured(const struct invocation *call)
{
    return invocation_handle(call) != CU_STREAM_LEGACY &&
           driver_is_capturing(invocation_handle(call));
}

static bool is_stream_ordered(const struct call *row)
{
    return row->kind == KIND_ASYNC || row->effect == EFFECT_GRAPH_LAUNCH;
}

static bool submits_work(const struct call *row)
{
    return row->class == CLASS_COPY || row->class == CLASS_LAUNCH || row->class == CLASS_SYNC ||
           row->effect == EFFECT_CAPTURE_BEGIN || row->effect == EFFECT_CAPTURE_END;
}

static bool may_be_captured(const struct call *row)
{
    return row->effect == EFFECT_CAPTURE_END ||
           ((is_stream_ordered(row) || submits_work(row)) && captures_open());
}

static bool is_usable(const struct invocation *call)
{
    const struct call *row = &calls[call->id];

    if (call_api(call->id) != API_DRIVER)
        return true;
    if (row->effect == EFFECT_INIT)
        return !driver_is_initialised(); /* it cannot fail once it has worked */
    if (kinds[row->kind].in_context || is_stream_ordered(row) || submits_work(row) ||
        row->effect == EFFECT_QUERY)
        return call->placement.device >= 0;
    return driver_is_initialised();
}

/* Only the known host types are host memory. An unknown type stays on the context's device. */
static void follow_location(struct placement *placement, const CUmemLocation *location)
{
    /* Newer headers than the build needs have this. The first byte of its id is the device. */
    enum {
        DEVICE_LOCALITY_DOMAIN = 6
    };
    int type = (int)location->type;

    placement->on_host = type == CU_MEM_LOCATION_TYPE_HOST ||
                         type == CU_MEM_LOCATION_TYPE_HOST_NUMA ||
                         type == CU_MEM_LOCATION_TYPE_HOST_NUMA_CURRENT;
    if (placement->on_host)
        placement->device = -1;
    else if (type == CU_MEM_LOCATION_TYPE_DEVICE)
        placement->device = location->id;
    else if (type == DEVICE_LOCALITY_DOMAIN)
        placement->device = *(const unsigned char *)&location->id;
}

void placement_ask_driver(struct invocation *call)
{
    const struct call *row = &calls[call->id];
    const CUmemLocation *location = call->arguments.location;
    struct placement *placement = &call->placement;

    placement->context = ID(driver_current_context());
    placement->device = placement->context ? driver_current_device() : -1;
    placement->usable = is_usable(call);
    placement->on_host = row->class == CLASS_PINNED;
    placement->captured = may_be_captured(row) && is_captured(call);
    placement->capturing =
        invocation_handle(call) == CU_STREAM_LEGACY ? captures_open() : placement->captured;
    if (call->arguments.names_device) {
        placement->device = call->arguments.device;
        placement->usable = true;
    }
    if (row->effect == EFFECT_PRIMARY_START)
        placement->primary_is_active = driver_primary_is_active(placement->device);
    placement->managed = call->arguments.managed;
    if (location && !placement->managed)
        follow_location(placement, location);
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

    if (is_stream_ordered(row) || submits_work(row)) {
        /* A stream brings its own context. */
        placement->usable |= follow(placement, ledger, KIND_STREAM, ID(call->arguments.stream));
        if (row->kind == KIND_ASYNC)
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
