/*
 * Reads the dynamic symbol tables of the loaded objects. dlsym() waits for any dlopen() that is
 * under way, whose constructors may be waiting for this thread; these functions do not. As for a
 * stack, the caller holds the recorder's lock.
 */
#ifndef CUFAULT_INJECT_RECORD_SYMBOLS_H
#define CUFAULT_INJECT_RECORD_SYMBOLS_H

#include <stdbool.h>
#include <stdint.h>

struct definitions {
    unsigned count; /* in that version or in none, which the loader takes for any */
    void *first;
    void *first_versioned;
};

/* In the objects loaded after the injector. With a NULL version, in all objects. */
struct definitions symbols_find(const char *name, const char *version);

/* In one open object, with no need of the lock. NULL unless it has one plain definition. */
void *symbols_own_function(void *handle, const char *name);

/* True if the object at this load address defines a symbol version that starts with `stem`. */
bool symbols_have_version(uintptr_t base, const char *stem);

/* `version` is NULL for a reference that has none. */
typedef void reference_visitor(uintptr_t base, const char *name, const char *version);

/* Visits the undefined symbols that start with `prefix`. */
void symbols_visit_references(const char *prefix, reference_visitor *visitor);

#endif
