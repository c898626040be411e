#include "inject/hooks/current_pool.h"

#include "common/rare.h"
#include "inject/hooks/arguments.h"
#include "inject/record/recorder.h"

struct answer {
    uint64_t era;
    CUstream stream;
    bool follows_thread; /* as a default stream does, to the device of the current context */
    int device;
    uint64_t pool;
};

static _Atomic uint64_t era;
static _Thread_local struct answer last;

RARE static uint64_t ask(CUstream stream)
{
    struct answer next = {.era = era, .stream = stream};
    const struct object *made = ledger_find(&recorder_lock()->ledger, KIND_STREAM, ID(stream), 0);

    next.follows_thread = !made || made->state != OBJECT_LIVE;
    next.device = next.follows_thread ? -1 : made->device;
    recorder_unlock();
    if (next.follows_thread)
        next.device = driver_current_device();

    bool is_known = last.pool && last.era == next.era && last.device == next.device;
    next.pool = is_known ? last.pool : ID(driver_current_pool(next.device));
    last = next;
    return next.pool;
}

uint64_t current_pool_of(CUstream stream)
{
    bool holds = last.pool && last.era == era && last.stream == stream &&
                 (!last.follows_thread || last.device == driver_current_device());

    return holds ? last.pool : ask(stream);
}

/* A new stream may reuse a handle, and a pool that ends leaves the default in its place. */
void current_pool_follow(enum call_id call)
{
    const struct call *row = &calls[call];

    if (row->effect == EFFECT_CHOOSE_POOL || row->effect == EFFECT_PRIMARY_END ||
        row->effect == EFFECT_CONTEXT_END || row->kind == KIND_STREAM ||
        (row->kind == KIND_POOL && row->effect == EFFECT_RELEASE))
        era++;
}
