#include "inject/event/event.h"

#include "inject/event/library_scope.h"
#include "inject/stack/sites.h"
#include "inject/state/journal.h"

static bool has_work(const struct call_event *event)
{
    const struct call *row = &calls[event->call];

    switch (row->effect) {
    case EFFECT_PRIMARY_START:
        return !event->placement.primary_is_active;
    case EFFECT_CAPTURE_END:
        return event->placement.captured;
    case EFFECT_CAPTURE_BEGIN:
    case EFFECT_SYNC:
        return !event->placement.captured;
    default:
        return event->arguments.size || row->class == CLASS_HANDLE ||
               (!class_allocates(row->class) && row->class != CLASS_COPY);
    }
}

bool event_can_fail(const struct call_event *event)
{
    const struct call *row = &calls[event->call];
    const struct arguments *arguments = &event->arguments;

    return class_can_fail(row->class) && event->site && event->placement.usable && !event->misuse &&
           !event->is_served && !arguments->invalid &&
           (arguments->out || row->effect != EFFECT_MAKE) && has_work(event);
}

uint32_t event_site_offset(const struct call_event *event)
{
    return event->site ? journal_offset(&event->site->record) : 0;
}

void event_find_site(struct call_event *event)
{
    enum call_class class = calls[event->call].class;

    if (class == CLASS_ALLOC && event->placement.on_host)
        class = CLASS_PINNED;
    event->site = sites_find(
        (struct site_call){event->call, class, library_scope_call(), event->arguments.pool});
    if (event->site)
        event->site->calls++;
}

CUstream event_stream_handle(const struct call_event *event)
{
    if (event->arguments.stream)
        return event->arguments.stream;
    return calls[event->call].is_per_thread ? CU_STREAM_PER_THREAD : CU_STREAM_LEGACY;
}

uint64_t event_stream_id(const struct call_event *event)
{
    CUstream handle = event_stream_handle(event);

    return handle == CU_STREAM_PER_THREAD ? ID(&this_thread) : ID(handle);
}
