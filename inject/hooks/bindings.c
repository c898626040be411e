#include "inject/hooks/bindings.h"

#include <dlfcn.h>
#include <link.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/hash.h"
#include "inject/record/recorder.h"
#include "inject/record/segments.h"

/* For the callers in one segment. Entries are only ever added, so reading them takes no lock. */
struct entry {
    uintptr_t start, end;
    struct binding binding;
    _Atomic bool is_foreign;
    struct entry *next;
};

static struct entry *_Atomic entries[CALL_COUNT][MAX_VERSIONS];

/* Walking the loaded objects takes a lock that fork() does not reset; it waits for the recorder's.
 */
static bool hold_forks(void)
{
    return recorder_start() && recorder_lock();
}

static bool locate(uintptr_t address, struct segment *segment)
{
    bool held = hold_forks();
    bool found = segment_find(address, segment);

    if (held)
        recorder_unlock();
    return found;
}

static bool is_part_of(const struct file *file, const char *path)
{
    return strncmp(basename(path), file->stem, strlen(file->stem)) == 0;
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

    if (function && locate((uintptr_t)function, &segment) &&
        !is_part_of(&library_files[calls[call].file], segment.name))
        return function;
    return find_in(RTLD_NEXT, call, version);
}

struct listing {
    const struct file *file;
    unsigned to_skip;
    char *name;
};

/* The name is copied: dlopen() may not be called from here, and the object may go afterwards. */
static int take_name(struct dl_phdr_info *info, size_t size, void *data)
{
    struct listing *listing = data;

    (void)size;
    if (!is_part_of(listing->file, info->dlpi_name) || listing->to_skip--)
        return 0;
    listing->name = strdup(info->dlpi_name);
    return 1;
}

/* Wheels give the libraries that they carry other names, but keep the symbols' versions. */
static void *find_loaded(enum call_id call, int version)
{
    void *function = NULL;

    for (unsigned place = 0; !function; place++) {
        struct listing listing = {&library_files[calls[call].file], place, NULL};
        bool held = hold_forks();

        dl_iterate_phdr(take_name, &listing);
        if (held)
            recorder_unlock();
        if (!listing.name)
            break;
        function = find_from(listing.name, call, version);
        free(listing.name);
    }
    return function;
}

/* The handle is never closed, which keeps the address valid. */
static uint64_t pin(const void *function)
{
    struct segment segment;

    if (locate((uintptr_t)function, &segment) && *segment.name &&
        !dlopen(segment.name, RTLD_LAZY | RTLD_NOLOAD))
        dlerror();
    return hash_mix(HASH_START, segment.base) >> 32 | 1;
}

void *bindings_default(enum call_id call, int version)
{
    void *function = find_in(RTLD_NEXT, call, version);
    return function ? function : find_loaded(call, version);
}

static struct entry bind(enum call_id call, int version, const void *caller)
{
    struct segment segment;

    locate((uintptr_t)caller, &segment);

    void *real = find_global(call, version);
    if (!real)
        real = find_from(segment.name, call, version);
    if (!real)
        real = find_loaded(call, version);
    return (struct entry){
        .start = segment.start,
        .end = segment.end,
        .binding = {real, real ? pin(real) : 0,
                    is_part_of(&library_files[calls[call].file], segment.name), NULL},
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
        while (!atomic_compare_exchange_weak(first, &entry->next, entry))
            continue;
    }
    return found.binding;
}

void bindings_give_up(enum call_id call, int version)
{
    dprintf(STDERR_FILENO, "cufault: undefined symbol: %s, version %s\n", calls[call].symbol,
            library_files[calls[call].file].versions[version]);
    _exit(127);
}
