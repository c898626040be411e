/* Finds the loaded object that an address lies in. As for a stack, the caller holds the lock. */
#ifndef CUFAULT_INJECT_LOADER_SEGMENTS_H
#define CUFAULT_INJECT_LOADER_SEGMENTS_H

#include <stdbool.h>
#include <stdint.h>

/* Reads this process's mappings, without allocating. Needs the process's lock. */

struct segment {
    uintptr_t start, end;
    uintptr_t base;   /* of its object */
    const char *name; /* the loader's, which may be relative or empty */
};

/* How often objects have been loaded, and unloaded: addresses are reused after that. */
struct segment_changes {
    uint64_t loads, unloads;
};

struct segment_changes segments_changes(void);

/* Around dlclose(). These two need no lock. */
void segments_begin_close(void);
void segments_end_close(void);

/* Far cheaper than segments_changes(): whether dlclose() has run since this was last asked. */
bool segments_may_have_gone(void);

/* False for generated code. */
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
