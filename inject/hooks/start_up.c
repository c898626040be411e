#include "inject/hooks/start_up.h"

#include "common/sizes.h"
#include "inject/record/host.h"
#include "inject/record/session.h"

static _Atomic uint64_t started; /* a bit for each card; the host's stands for the driver */

void start_up_before(struct invocation *call)
{
    bool is_driver = calls[call->id].effect == EFFECT_INIT;

    if (!is_driver && (calls[call->id].kind != KIND_CONTEXT || !call->takes_memory))
        return;

    uint64_t bit = UINT64_C(1) << (is_driver ? HOST_CARD : call->placement.card);
    if (!(atomic_fetch_or(&started, bit) & bit))
        call->resident = host_resident_bytes();
}

void start_up_after(const struct invocation *call)
{
    if (call->resident && session.process)
        session.process->host.start_up += beyond(host_resident_bytes(), call->resident);
}
