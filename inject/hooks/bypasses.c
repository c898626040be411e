#include "inject/hooks/bypasses.h"

#include "inject/record/segments.h"
#include "inject/record/session.h"
#include "inject/record/symbols.h"

bool bypasses_is_nvidias(uintptr_t base)
{
    for (enum file_id file = FILE_NONE + 1; file < FILE_COUNT; file++)
        if (symbols_have_version(base, library_files[file].stem))
            return true;
    return false;
}

void bypasses_note(enum call_id call)
{
    if (!session.process)
        return;
    session.process->apis_bypassed |= 1U << call_api(call);
    if (calls[call].effect == EFFECT_RELEASE)
        session.process->releases_bypassed |= 1U << call_api(call);
}

/* A null slot is a weak reference to a library that is not there. */
static void check_reference(const struct reference *reference)
{
    enum call_id call = call_of_library_symbol(reference->name);

    if (call != CALL_COUNT && *reference->slot && !segment_is_injectors(*reference->slot) &&
        file_version(calls[call].file, reference_version(reference)) < 0 &&
        !bypasses_is_nvidias(reference->base))
        bypasses_note(call);
}

void bypasses_look(void)
{
    uint64_t loads = session.process ? segments_changes().loads : 0;

    if (loads && atomic_exchange(&session.process->loads_seen, loads) != loads)
        symbols_visit_references(NULL, check_reference);
}
