/*
 * Keeps each site's totals as its objects come and go, and from one iteration to the next. Each
 * `time` dates a peak or a trough.
 */
#ifndef CUFAULT_INJECT_LEDGER_SITE_TOTALS_H
#define CUFAULT_INJECT_LEDGER_SITE_TOTALS_H

#include "common/state/journal.h"
#include "common/state/object.h"

void totals_add(const struct object *object, uint64_t time);
void totals_remove(struct object *object, uint64_t time);

/* This is for an object that is gone, but not by the program's doing. It still counts as left. */
void totals_reclaim(const struct object *object);

/* Moves a live object from its own site to that of a handle. Both have an ownership record. */
void totals_adopt(struct object *object, struct object *handle, uint64_t time);

/* Moves an object back from its handle's site. One that has been freed is only taken off. */
void totals_disown(struct object *object, uint64_t time);

void totals_strand(struct object *object, struct amount *kept);

struct growth_sample {
    struct amount live;
    uint64_t calls, failures; /* Each counts from the start of the process. */
    bool by_count;            /* More objects are growth even with no more bytes, as for handles. */
};

/* Takes a sample at the end of an iteration. They count from 1. */
void growth_sample(struct growth *growth, uint64_t iteration, struct growth_sample sample);

#endif
