/*
 * Reads the dynamic symbol tables of the loaded objects. dlsym() waits for any dlopen() that is
 * under way, whose constructors may be waiting for this thread; these functions do not. As for a
 * stack, the caller holds the process's lock.
 */
#ifndef CUFAULT_INJECT_LOADER_ELF_SYMBOLS_H
#define CUFAULT_INJECT_LOADER_ELF_SYMBOLS_H

#include <stdbool.h>
#include <stdint.h>

struct definitions {
    unsigned count;       /* in that version or in none, which the loader takes for any */
    unsigned unversioned; /* those of them that have no version */
    void *first;
    void *first_versioned;
};

/* In the objects loaded after the injector. With a NULL version, in all others. */
struct definitions symbols_find(const char *name, const char *version);

/* In one open object, with no need of the lock. NULL unless it has one plain definition. */
void *symbols_own_function(void *handle, const char *name);

/* True if the object at this load address defines a symbol version that starts with `stem`. */
bool symbols_have_version(uintptr_t base, const char *stem);

/* What the injector exports under this name with no version, or NULL. */
void *symbols_own_export(const char *name);

/* Each is NULL if the definition has none, or if there is no such definition. */
struct description {
    const char *version;
    const char *soname; /* of its object */
};

/* Describes the definition of `name` that lies at `address`. */
struct description symbols_describe(const char *name, const void *address);

/* True if `name` is defined outside the injector, and only in objects whose SONAME passes. */
bool symbols_are_all_in(const char *name, bool (*passes)(const char *soname));

/* A place in which an object keeps the address of a symbol that it does not define. */
struct reference {
    uintptr_t base; /* of the object */
    const char *name;
    void **slot;
    bool is_lazy; /* the loader binds it at the first call, which has not come yet */
    const struct tables *tables;
    uint32_t symbol; /* its index in those */
};

/* The symbol version that it asks for, or NULL. */
const char *reference_version(const struct reference *reference);

typedef void reference_visitor(const struct reference *reference);

/* Visits the references of the object that holds `address`, or with NULL of all objects. */
void symbols_visit_references(const void *address, reference_visitor *visitor);

#endif
