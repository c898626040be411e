/*
 * Lets one thread at a time retain a primary context. Otherwise each of several would find it not
 * yet started, and claim the memory for it.
 */
#ifndef CUFAULT_INJECT_HOOKS_TURNS_H
#define CUFAULT_INJECT_HOOKS_TURNS_H

#include "inject/hooks/invocation.h"

/* Both do nothing for any other call. */
void turns_take(struct invocation *call);
void turns_end(const struct invocation *call);

#endif
