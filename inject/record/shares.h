/* Shows this process's footprint to the others. The caller holds the recorder's lock. */
#ifndef CUFAULT_INJECT_RECORD_SHARES_H
#define CUFAULT_INJECT_RECORD_SHARES_H

#include "inject/model/footprint.h"

/* False, with nothing shown, if the card would go over `limit`: the caller undoes its change. */
bool shares_publish(struct footprint *footprint, int card, uint64_t limit);

/* For what has happened already, whether or not it fits. */
void shares_publish_all(struct footprint *footprint);

/* By how much the footprint has grown since it was published. */
uint64_t shares_unpublished(const struct footprint *footprint, int card);

void shares_note_sync(void);

/* For a forked child, which holds nothing. */
void shares_forget(void);

#endif
