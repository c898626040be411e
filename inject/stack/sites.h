/* Finds or creates the journal record of a call site. The caller holds the process's lock. */
#ifndef CUFAULT_INJECT_STACK_SITES_H
#define CUFAULT_INJECT_STACK_SITES_H

#include "common/state/journal.h"

/*
 * The site of the calling thread's stack, or NULL if the journal is full. For a new site this waits
 * until the harness has read its symbols, whose files may soon be gone, and said which rules apply.
 */
struct site_record *sites_find(enum call_id call, enum call_class class, enum call_id library_call);

typedef void site_visitor(struct site_record *site, void *data);

void sites_visit(site_visitor *visitor, void *data);

#endif
