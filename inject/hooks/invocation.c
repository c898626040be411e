#include "inject/hooks/invocation.h"

#include "inject/hooks/enclosure.h"
#include "inject/record/journal.h"
#include "inject/record/sites.h"

static bool has_work(const struct invocation *call)
{
    const struct call *row = &calls[call->id];

    switch (row->effect) {
    case EFFECT_PRIMARY_START:
        return !call->placement.primary_is_active;
    case EFFECT_CAPTURE_END:
        return call->placement.captured;
    case EFFECT_CAPTURE_BEGIN:
    case EFFECT_SYNC:
        return !call->placement.captured;
    default:
        return call->arguments.size || row->class == CLASS_HANDLE ||
               (!class_allocates(row->class) && row->class != CLASS_COPY);
    }
}

bool invocation_can_fail(const struct invocation *call)
{
    const struct call *row = &calls[call->id];
    const struct arguments *arguments = &call->arguments;

    return class_can_fail(row->class) && call->site && call->placement.usable && !call->misuse &&
           !arguments->invalid && (arguments->out || row->effect != EFFECT_MAKE) && has_work(call);
}

uint32_t invocation_site(const struct invocation *call)
{
    return call->site ? journal_offset(&call->site->record) : 0;
}

void invocation_find_site(struct invocation *call)
{
    enum call_class class = calls[call->id].class;

    if (class == CLASS_ALLOC && call->placement.on_host)
        class = CLASS_PINNED;
    call->site = sites_find(call->id, class, enclosure_call());
    if (call->site)
        call->site->calls++;
}

static CUstream handle_of(enum call_id call, CUstream stream)
{
    if (stream)
        return stream;
    return calls[call].is_per_thread ? CU_STREAM_PER_THREAD : CU_STREAM_LEGACY;
}

CUstream invocation_handle(const struct invocation *call)
{
    return handle_of(call->id, call->arguments.stream);
}

uint64_t invocation_stream_of(enum call_id call, CUstream stream)
{
    static _Thread_local char this_thread;
    CUstream handle = handle_of(call, stream);

    return handle == CU_STREAM_PER_THREAD ? ID(&this_thread) : ID(handle);
}

uint64_t invocation_stream(const struct invocation *call)
{
    return invocation_stream_of(call->id, call->arguments.stream);
}
