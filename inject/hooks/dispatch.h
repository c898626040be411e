/* The path that every hooked call takes: fail it, or make it and record what it did. */
#ifndef CUFAULT_INJECT_HOOKS_DISPATCH_H
#define CUFAULT_INJECT_HOOKS_DISPATCH_H

#include "inject/hooks/invocation.h"

/* The function to call, or NULL if the call has already failed with `call->status`. */
void *dispatch_begin(struct invocation *call);

/* Takes the real call's status, and returns it. */
CUresult dispatch_end(struct invocation *call, CUresult status);

/* The driver's function, if no rule, fault or other preload concerns the call now; or NULL. */
void *dispatch_shortcut(enum call_id call);

/* Around a real call that is made without dispatch_begin(). */
void dispatch_enter(void);
void dispatch_leave(void);

/* Does all for such a call once it is made. Only a cap can still fail it. */
CUresult dispatch_afterwards(struct invocation *call, CUresult status);

#endif
