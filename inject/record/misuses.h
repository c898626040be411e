/* Counts misuses in the journal, one record for each distinct one. The caller holds the lock. */
#ifndef CUFAULT_INJECT_RECORD_MISUSES_H
#define CUFAULT_INJECT_RECORD_MISUSES_H

#include "inject/model/misuse.h"

/* Returns the record whose count went up, or NULL if there is nothing to record or no room. */
struct misuse_record *misuses_add(const struct site_record *site, struct suspicion suspicion);

/* For a forked child, whose journal starts empty. */
void misuses_forget(void);

#endif
