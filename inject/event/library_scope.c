#include "inject/event/library_scope.h"

#include "common/rare.h"

enum call_id library_scope_call(void)
{
    return this_thread.library_scope.apis ? this_thread.library_scope.call : CALL_COUNT;
}

bool library_scope_has(enum api api)
{
    return this_thread.library_scope.apis >> api & 1;
}

void library_scope_enter(enum call_id call)
{
    if (!this_thread.library_scope.apis)
        this_thread.library_scope = (struct library_scope){.call = call};
    this_thread.library_scope.apis |= 1U << call_api(call);
}

bool library_scope_leave(enum call_id call, struct library_scope *seen)
{
    this_thread.library_scope.apis &= ~(1U << call_api(call));
    *seen = this_thread.library_scope;
    return !this_thread.library_scope.apis;
}

uint64_t library_scope_stamp(uint64_t serial)
{
    struct library_scope *scope = &this_thread.library_scope;

    if (scope->apis && !scope->made_in)
        scope->made_in = serial;
    return scope->apis ? scope->made_in : 0;
}

RARE void library_scope_note_fault(struct site_record *site)
{
    struct library_scope *scope = &this_thread.library_scope;

    for (unsigned i = 0; i < scope->fault_count; i++)
        if (scope->faults[i] == site)
            return;
    if (scope->apis && site && scope->fault_count < MAX_SCOPE_FAULTS)
        scope->faults[scope->fault_count++] = site;
}
