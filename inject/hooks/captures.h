/* Follows which streams of this process are capturing into a graph. */
#ifndef CUFAULT_INJECT_HOOKS_CAPTURES_H
#define CUFAULT_INJECT_HOOKS_CAPTURES_H

#include "inject/hooks/invocation.h"

bool captures_open(void);

/* For these two the caller holds the recorder's lock. The first is for any call that was made. */
void captures_follow(struct recorder *recorder, const struct invocation *call);
void captures_end_context(uint64_t context);

/* Invalidates the capture that the call is part of, as a real failure of some calls does. */
void captures_spoil(const struct invocation *call);

#endif
