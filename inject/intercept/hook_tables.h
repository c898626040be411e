/* The exported replacement for every row of the call table. */
#ifndef CUFAULT_INJECT_INTERCEPT_HOOK_TABLES_H
#define CUFAULT_INJECT_INTERCEPT_HOOK_TABLES_H

#include "common/calls/calls.h"

/*
 * A library's row has a hook for each version of the library, at that version's place, and then
 * these. They are not exported, but handed out.
 */
enum {
    HOOK_UNVERSIONED = MAX_VERSIONS, /* for a reference with no version that is not bound yet */
    FIRST_DIRECT_HOOK,               /* each of these leads to the function that it was given */
    DIRECT_HOOKS = 4,
    HOOKS_OF_ROW = FIRST_DIRECT_HOOK + DIRECT_HOOKS,
};

extern void *const driver_hooks[CALL_COUNT];
extern void *const library_hooks[CALL_COUNT][HOOKS_OF_ROW];

#endif
