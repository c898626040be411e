/* Reads an undo log. */
#ifndef CUFAULT_HARNESS_FILES_UNDO_RECORDS_H
#define CUFAULT_HARNESS_FILES_UNDO_RECORDS_H

#include "common/state/undo.h"
#include "harness/util/text.h"

struct undo_entry {
    struct undo_record record;
    const char *path, *other;
};

typedef LIST(struct undo_entry) undo_entries;

/* The entries of the log in this folder, earliest first. */
undo_entries undo_read(const char *folder);

/* A file or folder that the log's runs have made and that is still there, or NULL. */
const char *undo_find_made(const char *folder);

/* False if the path still has the very file that an UNDO_FILE or UNDO_SHORTER entry describes. */
bool undo_may_have_changed(const struct undo_entry *entry);

#endif
