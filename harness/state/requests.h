/* Serves cufault.h inside the program, where there is no YAML parser and there are no symbols. */
#ifndef CUFAULT_HARNESS_STATE_REQUESTS_H
#define CUFAULT_HARNESS_STATE_REQUESTS_H

#include "common/state/journal.h"
#include "harness/plan/match.h"
#include "harness/util/table.h"

/* `rules` starts zeroed, and keeps those that were read. `site` is NULL if the request has none. */
void requests_answer(struct table *rules, struct request_record *request,
                     const struct candidate *site);

#endif
