#include "inject/hooks/bindings.h"

#include <dlfcn.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/hash.h"
#include "inject/hooks/bypasses.h"
#include "inject/record/recorder.h"
#include "inject/record/segments.h"
#include "inject/record/symbols.h"

/* For the callers in one segment. Entries are never freed, so reading them takes no lock. */
struct entry {
    uintptr_t start, end;
    struct binding binding;
    _Atomic bool is_foreign;
    struct entry *next;
};

static struct entry *_Atomic entries[CALL_COUNT][MAX_VERSIONS];
static _Atomic bool has_entries;

/* Walking the loaded objects takes a lock that fork() does not reset. It waits for this one. */
static bool hold_forks(void)
{
    return recorder_start() && recorder_lock();
}

static void allow_forks(bool held)
{
    if (held)
        recorder_unlock();
}

/* True if the address is in one of the library's own files, which a name alone would not tell. */
static bool locate(const void *address, enum call_id call, struct segment *segment)
{
    bool held = hold_forks();
    bool is_own = segment_find((uintptr_t)address, segment) &&
                  symbols_have_version(segment->base, library_files[calls[call].file].stem);

    allow_forks(held);
    return is_own;
}

static struct definitions definitions_of(enum call_id call, int version)
{
    bool held = hold_forks();
    struct definitions found =
        symbols_find(calls[call].symbol, library_files[calls[call].file].versions[version]);

    allow_forks(held);
    return found;
}

static void *find_in(void *scope, enum call_id call, int version)
{
    void *function =
        dlvsym(scope, calls[call].symbol, library_files[calls[call].file].versions[version]);

    if (!function)
        dlerror();
    return function;
}

/* In the object and in what it depends on. */
static void *find_from(const char *name, enum call_id call, int version)
{
    void *handle = *name ? dlopen(name, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    void *function = handle ? find_in(handle, call, version) : NULL;

    if (handle)
        dlclose(handle);
    dlerror();
    return function;
}

/* Another preload's function has no version, and the loader would have taken it for any. */
static void *find_global(enum call_id call, int version)
{
    void *function = real_dlsym()(RTLD_NEXT, calls[call].symbol);
    struct segment segment;

    return function && !locate(function, call, &segment) ? function
                                                         : find_in(RTLD_NEXT, call, version);
}

void *bindings_default(enum call_id call, int version)
{
    void *function = find_in(RTLD_NEXT, call, version);
    return function ? function : definitions_of(call, version).first_versioned;
}

/* The loader is only asked where there is a choice. */
static void *choose(enum call_id call, int version, const char *caller)
{
    struct definitions found = definitions_of(call, version);

    if (found.count <= 1)
        return found.first;

    void *function = find_global(call, version);
    if (!function)
        function = find_from(caller, call, version);
    return function ? function : found.first_versioned;
}

static struct entry bind(enum call_id call, int version, const void *caller)
{
    struct segment from, to;
    bool is_internal = locate(caller, call, &from);
    void *real = choose(call, version, from.name);
    bool held = hold_forks();

    bypasses_look();
    allow_forks(held);
    locate(real, call, &to);
    return (struct entry){
        .start = from.start,
        .end = from.end,
        .binding = {real, hash_mix(HASH_START, to.base) >> 32 | 1, is_internal, NULL},
    };
}

struct binding bindings_find(enum call_id call, int version, const void *caller)
{
    struct entry *_Atomic *first = &entries[call][version];

    for (const struct entry *entry = *first; entry; entry = entry->next)
        if ((uintptr_t)caller >= entry->start && (uintptr_t)caller < entry->end)
            return entry->binding;

    struct entry found = bind(call, version, caller);
    struct entry *entry = found.binding.real ? malloc(sizeof *entry) : NULL;
    if (entry) {
        found.binding.is_foreign = &entry->is_foreign;
        *entry = found;
        entry->next = *first;
        has_entries = true;
        while (!atomic_compare_exchange_weak(first, &entry->next, entry))
            continue;
    }
    return found.binding;
}

bool bindings_exist(void)
{
    return has_entries;
}

uint64_t bindings_count_unloads(void)
{
    bool held = hold_forks();
    uint64_t count = segments_changes().unloads;

    bypasses_look();
    allow_forks(held);
    return count;
}

void bindings_forget(void)
{
    for (size_t call = 0; call < CALL_COUNT; call++)
        for (size_t version = 0; version < MAX_VERSIONS; version++)
            entries[call][version] = NULL;
}

void bindings_give_up(enum call_id call, int version)
{
    dprintf(STDERR_FILENO, "cufault: undefined symbol: %s, version %s\n", calls[call].symbol,
            library_files[calls[call].file].versions[version]);
    _exit(127);
}
