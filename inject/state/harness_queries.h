/* Posts a query for the harness, and waits for the answer. The caller holds the process's lock. */
#ifndef CUFAULT_INJECT_STATE_HARNESS_QUERIES_H
#define CUFAULT_INJECT_STATE_HARNESS_QUERIES_H

#include <stdint.h>

#include "common/state/journal.h"

/* Asks about the record at this offset in the journal. */
void harness_ask(uint32_t subject);

/* Asks for the occupied cards to be filled to the cap that is now in force, if they are not. */
void harness_ask_to_occupy(void);

/* Asks a set of the queries that come at exit. This one needs no lock. */
void harness_ask_at_exit(uint32_t queries);

/*
 * Makes a request for cufault.h. The answer lasts until the next one, and is NULL if the journal is
 * full.
 */
const struct request_record *harness_request(enum request_type type, const struct site_record *site,
                                             const char *text);

#endif
