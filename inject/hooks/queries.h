/* Makes what the driver and NVML say about a card's memory agree with the plan. */
#ifndef CUFAULT_INJECT_HOOKS_QUERIES_H
#define CUFAULT_INJECT_HOOKS_QUERIES_H

#include "inject/hooks/invocation.h"

/* After the real call has succeeded. The recorder's lock must not be held. */
void queries_correct(const struct invocation *call);

#endif
