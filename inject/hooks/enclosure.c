#include "inject/hooks/enclosure.h"

static _Thread_local struct enclosure current;

enum call_id enclosure_call(void)
{
    return current.apis ? current.call : CALL_COUNT;
}

bool enclosure_has(enum api api)
{
    return current.apis >> api & 1;
}

void enclosure_enter(enum call_id call)
{
    if (!current.apis)
        current = (struct enclosure){.call = call};
    current.apis |= 1U << call_api(call);
}

bool enclosure_leave(enum call_id call, struct enclosure *seen)
{
    current.apis &= ~(1U << call_api(call));
    *seen = current;
    return !current.apis;
}

uint64_t enclosure_stamp(uint64_t serial)
{
    if (!current.apis)
        return 0;
    if (!current.made_in)
        current.made_in = serial;
    return current.made_in;
}

void enclosure_note_fault(struct site_record *site)
{
    for (unsigned i = 0; i < current.fault_count; i++)
        if (current.faults[i] == site)
            return;
    if (current.apis && site && current.fault_count < ENCLOSED_FAULTS)
        current.faults[current.fault_count++] = site;
}
