/* The sites that the harness has answered, by process and by offset in its journal. */
#ifndef CUFAULT_HARNESS_STATE_KNOWN_SITES_H
#define CUFAULT_HARNESS_STATE_KNOWN_SITES_H

#include "common/state/journal.h"
#include "harness/symbols/stack.h"
#include "harness/util/table.h"

/* Starts zeroed. */
struct known_sites {
    struct table table;
    uint64_t count;
};

/* Once `record` holds its answer. */
void known_sites_add(struct known_sites *sites, uint32_t process, uint32_t offset,
                     const struct site_record *record, const struct stack *stack);

/* NULL for a record whose process died while asking. */
const struct stack *known_sites_stack(const struct known_sites *sites, uint32_t process,
                                      uint32_t offset);

/* False if the parts of an answered site that never change are not as they were. */
bool known_sites_recognise(const struct known_sites *sites, uint32_t process, uint32_t offset,
                           const struct site_record *record);

#endif
