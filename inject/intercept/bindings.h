/*
 * Notices code that still reaches a library's entry points past their hooks: it uses a version that
 * has no hooks, or redirects.h could not reach its references.
 */
#ifndef CUFAULT_INJECT_INTERCEPT_BINDINGS_H
#define CUFAULT_INJECT_INTERCEPT_BINDINGS_H

#include "common/calls/calls.h"
#include "common/calls/words.h"
#include "inject/loader/driver.h"

/*
 * Finds the function that the caller of a library hook would have reached without cufault. A
 * process may hold several versions of a library, and several copies of one, some of them opened
 * RTLD_LOCAL.
 */

/* Looks at what was loaded since the last time. The caller holds the lock, or is exiting. */
void bypasses_look(void);

/* Records that some code makes this call unseen. */
void bypasses_note(enum call_id call);

/*
 * True if the object at this load address is one of NVIDIA's libraries. They use each other's
 * sublibraries, and that hides nothing of the program's. The caller holds the lock.
 */
bool bypasses_is_nvidias(uintptr_t base);

struct binding {
    word_function *real; /* NULL if there is none */
    int version;         /* its place in the file's list, or -1 if the function is not followed */
    uint64_t copy;       /* tells the library's loaded copies apart; not 0, and below 2^32 */
    bool is_internal;    /* the caller is part of the library */
    _Atomic bool *is_foreign; /* to remember what the harness says of the caller; may be NULL */
};

/* `hook` is a place in the call's row of `library_hooks`. */
struct binding bindings_find(enum call_id call, int hook, const void *caller);

/*
 * A hook that leads to this very function, whoever calls it. NULL if the row's hooks are all taken
 * by other copies of the library. The caller holds the process's lock.
 */
void *bindings_hook_for(enum call_id call, void *function);

/* What a caller gets that was not linked with the library, but looked the function up. */
void *bindings_default(enum call_id call, int version);

/* They hold until a library is unloaded. The count is also the last look at what is loaded. */
bool bindings_exist(void);
uint64_t bindings_count_unloads(void);
void bindings_forget(void);

/* Ends the process as the loader does when a function is missing. */
_Noreturn void bindings_give_up(enum call_id call, int hook);

#endif
