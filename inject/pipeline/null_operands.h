/*
 * Notices the null pointer of a failed allocation among the device operands of a library call. The
 * library mostly accepts such a call, and its kernel dies later, so the status says nothing.
 */
#ifndef CUFAULT_INJECT_PIPELINE_NULL_OPERANDS_H
#define CUFAULT_INJECT_PIPELINE_NULL_OPERANDS_H

#include "common/calls/calls.h"
#include "common/calls/words.h"

/* This comes before the call is made, without the lock. `words` are its arguments. */
void null_operands_check(enum call_id call, const uint64_t words[MAX_WORDS]);

#endif
