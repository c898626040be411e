/* Books objects to the accounts of their sites. Pure. `time` dates peaks and troughs. */
#ifndef CUFAULT_INJECT_LEDGER_SITE_TOTALS_H
#define CUFAULT_INJECT_LEDGER_SITE_TOTALS_H

#include "common/state/journal.h"
#include "common/state/object.h"

/* Follows an amount from one iteration to the next. Pure. */

void totals_add(const struct object *object, uint64_t time);
void totals_remove(struct object *object, uint64_t time);

/* For an object that is gone, but not by the program's doing: it still counts as left. */
void totals_reclaim(const struct object *object);

/* Moves a live object from its own site to that of a handle. Both have ties. */
void totals_adopt(struct object *object, struct object *handle, uint64_t time);

/* Moves an object back from its handle's site. One that has been freed is only taken off. */
void totals_disown(struct object *object, uint64_t time);

void totals_strand(struct object *object, struct amount *kept);

struct growth_sample {
    struct amount live;
    uint64_t calls, failures; /* so far */
    bool by_count;            /* for handles, which may or may not hold memory */
};

/* At the end of an iteration, counted from 1. */
void growth_sample(struct growth *growth, uint64_t iteration, struct growth_sample sample);

#endif
