#include "inject/hooks/bypasses.h"

#include <string.h>

#include "inject/record/segments.h"
#include "inject/record/session.h"
#include "inject/record/symbols.h"

static bool has_hooks(const struct file *file, const char *version)
{
    for (const char *const *each = file->versions; version && *each; each++)
        if (strcmp(*each, version) == 0)
            return true;
    return false;
}

/* NVIDIA's libraries use each other's sublibraries, and that hides nothing of the program's. */
static bool is_nvidias(uintptr_t base)
{
    for (enum file_id file = FILE_NONE + 1; file < FILE_COUNT; file++)
        if (symbols_have_version(base, library_files[file].stem))
            return true;
    return false;
}

static void check_reference(uintptr_t base, const char *name, const char *version)
{
    for (enum call_id call = 0; call < CALL_COUNT; call++) {
        const struct call *row = &calls[call];

        if (!row->file || strcmp(row->symbol, name) != 0 ||
            has_hooks(&library_files[row->file], version) || is_nvidias(base))
            continue;
        session.process->apis_bypassed |= 1U << call_api(call);
        if (row->effect == EFFECT_RELEASE)
            session.process->releases_bypassed |= 1U << call_api(call);
    }
}

void bypasses_look(void)
{
    uint64_t loads = session.process ? segments_changes().loads : 0;

    if (loads && atomic_exchange(&session.process->loads_seen, loads) != loads)
        symbols_visit_references("cu", check_reference);
}
