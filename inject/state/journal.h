/* Appends to this process's journal. The caller holds the process's lock. */
#ifndef CUFAULT_INJECT_STATE_JOURNAL_H
#define CUFAULT_INJECT_STATE_JOURNAL_H

#include <stddef.h>

#include "common/state/journal.h"
#include "inject/base/tree.h"

/* Creates the file on first use. If that is not possible, it notes a gap and returns NULL. */
struct journal_header *journal_open(void);

/* After session_move(), this goes on in a copy in the new folder, at the same address. */
bool journal_move(void);

/* The record after this one, or the first after NULL. NULL at the end. */
struct record *journal_next(const struct record *record);

/*
 * Gives a zeroed record, which counts once it is committed. If there is no room it notes a gap and
 * gives NULL.
 */
void *journal_begin(enum record_type type, size_t size);
uint32_t journal_commit(const struct record *record);

/* The record in the tree that equals `draft`; a copy is committed if there is none. */
void *journal_intern(struct tree *tree, const struct record *draft, tree_order *compare);

/* The offset of the record with this text, which is added if it is new; or 0 for no room. */
uint32_t journal_intern_text(enum record_type type, const char *text, size_t size);

void *journal_at(uint32_t offset);
uint32_t journal_offset(const struct record *record);

#endif
