/*
 * Finds the kernel launch that was given the null pointer of a failed allocation.
 *
 * A zero among a kernel's parameters proves nothing: it may be a number, or an optional pointer.
 * So such a launch is only a suspect. It becomes a misuse if the driver then reports an illegal
 * address, and is cleared if a wait for it succeeds.
 */
#ifndef CUFAULT_INJECT_PIPELINE_NULL_PARAMETERS_H
#define CUFAULT_INJECT_PIPELINE_NULL_PARAMETERS_H

#include "inject/event/event.h"

/* Once an allocation has failed, this comes after each call of the driver, with its real status. */
void null_parameters_follow(const struct call_event *event);

#endif
