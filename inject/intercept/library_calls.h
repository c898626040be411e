/* NVIDIA's libraries as a source of events. Every hook of library_hooks.c comes here. */
#ifndef CUFAULT_INJECT_INTERCEPT_LIBRARY_CALLS_H
#define CUFAULT_INJECT_INTERCEPT_LIBRARY_CALLS_H

#include "common/calls/words.h"
#include "inject/loader/driver.h"

/* `hook` is the place of the hook in its row of `library_hooks`. Returns the call's status. */
int library_call(enum call_id id, int hook, const void *caller, const uint64_t words[MAX_WORDS]);

#endif
