/* Finds or creates the journal record of a call site. The caller holds the recorder's lock. */
#ifndef CUFAULT_INJECT_RECORD_SITES_H
#define CUFAULT_INJECT_RECORD_SITES_H

#include "inject/record/stack.h"

/*
 * NULL if the journal is full. For a new site that a rule could fail, this waits for the harness
 * to say which rules apply: only the harness can read symbols.
 */
struct site_record *sites_find(enum call_id call, enum call_class class,
                               const struct raw_stack *stack);

/* For a forked child, whose journal starts empty. */
void sites_forget(void);

#endif
