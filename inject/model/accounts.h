/* Books objects to the accounts of their sites. Pure. `time` dates peaks and troughs. */
#ifndef CUFAULT_INJECT_MODEL_ACCOUNTS_H
#define CUFAULT_INJECT_MODEL_ACCOUNTS_H

#include "common/state/object.h"

void accounts_add(const struct object *object, uint64_t time);
void accounts_remove(struct object *object, uint64_t time);

/* For an object that is gone, but not by the program's doing: it still counts as left. */
void accounts_reclaim(const struct object *object);

/* Moves a live object from its own site to that of a handle. Both have ties. */
void accounts_adopt(struct object *object, struct object *handle, uint64_t time);

/* Moves an object back from its handle's site. One that has been freed is only taken off. */
void accounts_disown(struct object *object, uint64_t time);

void accounts_strand(struct object *object, struct amount *kept);

#endif
