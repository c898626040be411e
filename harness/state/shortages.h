/* Looks at who holds a card's memory, while a process that was refused some waits. */
#ifndef CUFAULT_HARNESS_STATE_SHORTAGES_H
#define CUFAULT_HARNESS_STATE_SHORTAGES_H

#include "harness/verdict/run.h"

struct answers;

/* Leaves `site` for the caller to fill in. */
struct shortage shortage_now(const struct answers *answers, uint32_t process,
                             const struct shortage_record *record);

#endif
