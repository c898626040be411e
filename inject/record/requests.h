/* Asks the harness on behalf of cufault.h. The caller holds the recorder's lock. */
#ifndef CUFAULT_INJECT_RECORD_REQUESTS_H
#define CUFAULT_INJECT_RECORD_REQUESTS_H

#include "common/state/journal.h"

/* The answered record, which lasts until the next request. NULL if the journal is full. */
const struct request_record *requests_make(enum request_type type, const struct site_record *site,
                                           const char *text);

/* For a forked child. */
void requests_forget(void);

#endif
