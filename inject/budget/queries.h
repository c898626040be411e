/* Makes what the driver and NVML say about a card's memory agree with the plan. */
#ifndef CUFAULT_INJECT_BUDGET_QUERIES_H
#define CUFAULT_INJECT_BUDGET_QUERIES_H

#include "inject/event/event.h"

/* This comes after the real call has succeeded. The process's lock must not be held. */
void queries_correct(const struct call_event *event);

#endif
