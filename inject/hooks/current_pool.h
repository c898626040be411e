/*
 * The pool from which a stream-ordered allocation that names none will come. It takes two calls
 * of the driver to find out, so each thread keeps its last answer.
 */
#ifndef CUFAULT_INJECT_HOOKS_CURRENT_POOL_H
#define CUFAULT_INJECT_HOOKS_CURRENT_POOL_H

#include "inject/hooks/driver.h"

/* 0 if the driver does not say. Call it without the recorder's lock. */
uint64_t current_pool_of(CUstream stream);

/* Once a call is in the ledger, as it may outdate the answers. */
void current_pool_follow(enum call_id call);

#endif
