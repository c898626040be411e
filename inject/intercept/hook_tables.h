/* The hook of every row of the call table, for the code that hands hooks out. */
#ifndef CUFAULT_INJECT_INTERCEPT_HOOK_TABLES_H
#define CUFAULT_INJECT_INTERCEPT_HOOK_TABLES_H

#include "common/calls/calls.h"

/*
 * A library's row has a hook for each version of the library, at that version's place, and then
 * these. They are not exported, but handed out.
 */
enum {
    /* This is for a reference with no version that is not bound yet. */
    HOOK_UNVERSIONED = MAX_VERSIONS,
    FIRST_DIRECT_HOOK, /* Each direct hook leads to the one function that it was given. */
    DIRECT_HOOKS = 4,
    HOOKS_OF_ROW = FIRST_DIRECT_HOOK + DIRECT_HOOKS,
};

extern void *const driver_hooks[CALL_COUNT];
extern void *const library_hooks[CALL_COUNT][HOOKS_OF_ROW];

#endif
