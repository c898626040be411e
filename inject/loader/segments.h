/*
 * Finds the loaded object that an address lies in. Walking the loader's list takes a lock that
 * fork() does not reset. So the caller holds the process's lock, for which fork() waits.
 */
#ifndef CUFAULT_INJECT_LOADER_SEGMENTS_H
#define CUFAULT_INJECT_LOADER_SEGMENTS_H

#include <stdbool.h>
#include <stdint.h>

struct segment {
    uintptr_t start, end;
    uintptr_t base;   /* The load address of its object. */
    const char *name; /* The loader's name for that object, which may be relative or empty. */
};

/* How often objects have been loaded, and unloaded: addresses are reused after that. */
struct segment_changes {
    uint64_t loads, unloads;
};

struct segment_changes segments_changes(void);

/* These two come before and after dlclose(), and need no lock. */
void segments_begin_close(void);
void segments_end_close(void);

/*
 * True if dlclose() has run since this was last asked. It is far cheaper than segments_changes().
 */
bool segments_may_have_gone(void);

/* Returns false for code that was generated at run time. */
bool segment_find(uintptr_t address, struct segment *segment);

/* True for an address in the injector itself. This needs no lock. */
bool segment_is_injectors(const void *address);

/* Stores a pointer in a loaded object's data, even in the part that the loader has protected. */
void segment_write(void **slot, void *value);

/*
 * The kernel's name for the file mapped at `address`, which is right even after a change of
 * directory; or NULL. It lasts until the next call.
 */
const char *mappings_path_at(uintptr_t address);

#endif
