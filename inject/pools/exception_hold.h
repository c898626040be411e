/*
 * A retry inside an `except` block runs while the exception still holds the failed attempt's
 * frames, and their tensors. This records which those are, once such a retry has found no room.
 */
#ifndef CUFAULT_INJECT_POOLS_EXCEPTION_HOLD_H
#define CUFAULT_INJECT_POOLS_EXCEPTION_HOLD_H

#include "common/state/journal.h"

/* `retry` is the site that was refused `size` bytes. This may wait for the GIL. */
void exception_hold_record(struct site_record *retry, uint64_t size);

#endif
