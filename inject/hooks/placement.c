#include "inject/hooks/placement.h"

/* The legacy default stream cannot capture, and asking about it may disturb a stream that does. */
static bool is_captured(const struct invocation *call)
{
    CUstream stream = call->arguments.stream;

    if (!stream && call_is_per_thread(call->id))
        stream = CU_STREAM_PER_THREAD;
    return stream && stream != CU_STREAM_LEGACY && driver_is_capturing(stream);
}

void placement_ask_driver(struct invocation *call)
{
    const struct call *row = &calls[call->id];
    const CUmemLocation *location = call->arguments.location;
    struct placement *placement = &call->placement;
    bool needs_context = kinds[row->kind].in_context || row->kind == KIND_ASYNC;

    placement->context = ID(driver_current_context());
    placement->device = placement->context ? driver_current_device() : -1;
    placement->usable = needs_context ? placement->device >= 0 : driver_is_initialised();
    placement->on_host = row->class == CLASS_PINNED;
    placement->captured = row->kind == KIND_ASYNC && is_captured(call);
    if (location) {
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
    placement->device = object->device;
    placement->on_host = object->on_host;
    return true;
}

void placement_ask_ledger(struct invocation *call, const struct ledger *ledger)
{
    const struct call *row = &calls[call->id];
    struct placement *placement = &call->placement;

    if (row->kind == KIND_ASYNC) {
        /* A stream brings its own context. */
        placement->usable |= follow(placement, ledger, KIND_STREAM, ID(call->arguments.stream));
        follow(placement, ledger, KIND_POOL, call->arguments.source);
    } else if (row->effect == EFFECT_MAP) {
        follow(placement, ledger, KIND_PHYSICAL, call->arguments.source);
    }
}
