/* Measures the host memory that the driver and the first context on each card take, once. */
#ifndef CUFAULT_INJECT_HOOKS_START_UP_H
#define CUFAULT_INJECT_HOOKS_START_UP_H

#include "inject/hooks/invocation.h"

void start_up_before(struct invocation *call);

/* The caller holds the lock. */
void start_up_after(const struct invocation *call);

#endif
