/* The path that every hooked call takes: fail it, or make it and record what it did. */
#ifndef CUFAULT_INJECT_HOOKS_DISPATCH_H
#define CUFAULT_INJECT_HOOKS_DISPATCH_H

#include "inject/hooks/invocation.h"

/* For a launch. The function to call instead of the two below, if they would do nothing; or NULL.
 */
void *dispatch_shortcut(enum call_id call);

/* The function to call, or NULL if the call has already failed with `call->status`. */
void *dispatch_begin(struct invocation *call);

/* Takes the real call's status, and returns it. */
CUresult dispatch_end(struct invocation *call, CUresult status);

#endif
