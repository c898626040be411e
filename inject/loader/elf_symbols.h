/*
 * Reads the dynamic symbol tables of the loaded objects. dlsym() waits for any dlopen() that is
 * under way, whose constructors may be waiting for this thread; these functions do not. The caller
 * holds the process's lock, for the reason that segments.h gives.
 */
#ifndef CUFAULT_INJECT_LOADER_ELF_SYMBOLS_H
#define CUFAULT_INJECT_LOADER_ELF_SYMBOLS_H

#include <stdbool.h>
#include <stdint.h>

struct definitions {
    unsigned count;       /* Those in that version, or in none, which the loader takes for any. */
    unsigned unversioned; /* Those of them that have no version. */
    void *first;
    uint64_t first_size;
    void *first_versioned;
};

/*
 * Looks in the objects that were loaded after the injector or, with a NULL version, in all others.
 */
struct definitions symbols_find(const char *name, const char *version);

/* Looks in one open object, and needs no lock. Gives NULL unless it has one plain definition. */
void *symbols_own_function(void *handle, const char *name);

/* True if the object at this load address defines a symbol version that starts with `stem`. */
bool symbols_have_version(uintptr_t base, const char *stem);

/* What the injector exports under this name with no version, or NULL. */
void *symbols_own_export(const char *name);

/* Each is NULL if the definition has none, or if there is no such definition. */
struct description {
    const char *version;
    const char *soname; /* That of the object which defines it. */
};

/* Describes the definition of `name` that lies at `address`. */
struct description symbols_describe(const char *name, const void *address);

/* True if `name` is defined outside the injector, and only in objects whose SONAME passes. */
bool symbols_are_all_in(const char *name, bool (*passes)(const char *soname));

/* A place in which an object keeps the address of a symbol that it does not define. */
struct reference {
    uintptr_t base; /* The object's load address. */
    const char *name;
    void **slot;
    bool is_lazy; /* The loader binds it at the first call, which has not come yet. */
    const struct tables *tables;
    uint32_t symbol; /* Its index in those tables. */
};

/* The symbol version that it asks for, or NULL. */
const char *reference_version(const struct reference *reference);

/* The function that it leads to, or will once it is bound. NULL if there is none. */
void *reference_target(const struct reference *reference);

typedef void reference_visitor(const struct reference *reference);

/* Visits the references of the object that holds `address`, or with NULL of all objects. */
void symbols_visit_references(const void *address, reference_visitor *visitor);

#endif
