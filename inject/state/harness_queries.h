/* Asks the harness, and waits for it. The caller holds the process's lock. */
#ifndef CUFAULT_INJECT_STATE_HARNESS_QUERIES_H
#define CUFAULT_INJECT_STATE_HARNESS_QUERIES_H

#include <stdint.h>

#include "common/state/journal.h"

/* Asks the harness on behalf of cufault.h. The caller holds the process's lock. */

/* About the record at this offset in the journal. */
void harness_ask(uint32_t subject);

/* If the cards are occupied, and not to the cap that is now in force. */
void harness_ask_to_occupy(void);

/* For a set of enum exit_question. This one needs no lock. */
void harness_ask_at_exit(uint32_t questions);

/* The answered record, which lasts until the next request. NULL if the journal is full. */
const struct request_record *harness_request(enum request_type type, const struct site_record *site,
                                             const char *text);

#endif
