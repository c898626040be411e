/* Reads a process's journal. A faulty program may have overwritten it, so nothing is trusted. */
#ifndef CUFAULT_HARNESS_STATE_JOURNAL_H
#define CUFAULT_HARNESS_STATE_JOURNAL_H

#include "common/state/journal.h"
#include "harness/symbols/symbolizer.h"

struct journal {
    struct journal_header *header;
    size_t mapped;
    uint32_t used;
};

bool journal_map(struct journal *journal, const char *folder, uint32_t process);
void journal_unmap(struct journal *journal);

/* The record at `offset`, if it is whole and its values are in range; otherwise NULL. */
struct record *journal_record(const struct journal *journal, uint32_t offset);

/* The same, and NULL for a record of another type. */
void *journal_typed_record(const struct journal *journal, uint32_t offset, enum record_type type);

struct stack journal_stack(const struct journal *journal, const struct site_record *site,
                           struct symbolizer *symbolizer);

#endif
