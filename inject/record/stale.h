/* Keeps each stale read of the last error in the journal, once. The caller holds the lock. */
#ifndef CUFAULT_INJECT_RECORD_STALE_H
#define CUFAULT_INJECT_RECORD_STALE_H

#include "common/state/journal.h"

/* Counts a read. `draft` has its sites, flags and status filled in. */
void stale_add(const struct stale_record *draft);

/* For a forked child, whose journal starts empty. */
void stale_forget(void);

#endif
