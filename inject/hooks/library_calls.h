/* The path that every hooked call of a library takes. */
#ifndef CUFAULT_INJECT_HOOKS_LIBRARY_CALLS_H
#define CUFAULT_INJECT_HOOKS_LIBRARY_CALLS_H

#include "common/calls/words.h"
#include "inject/hooks/driver.h"

/* `version` is a place in the file's list of versions. Returns the call's status. */
int library_call(enum call_id id, int version, const void *caller, const uint64_t words[MAX_WORDS]);

#endif
