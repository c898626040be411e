/* The exported replacement for every row of the call table. */
#ifndef CUFAULT_INJECT_HOOKS_HOOKS_H
#define CUFAULT_INJECT_HOOKS_HOOKS_H

#include "common/calls/calls.h"

extern void *const driver_hooks[CALL_COUNT];
extern void *const library_hooks[CALL_COUNT][MAX_VERSIONS];

#endif
