/* Looks at who holds a card's memory, while a process that was refused some waits. */
#ifndef CUFAULT_HARNESS_STATE_SHORTAGES_H
#define CUFAULT_HARNESS_STATE_SHORTAGES_H

#include "harness/state/known_sites.h"
#include "harness/state/state.h"
#include "harness/verdict/run.h"

/* Leaves `site` for the caller to fill in. */
struct shortage shortage_now(const struct state *state, const struct known_sites *sites,
                             uint32_t process, const struct shortage_record *record);

#endif
