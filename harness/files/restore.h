/* Reads an undo log, and carries it out. For the latter, no process of its runs may be left. */
#ifndef CUFAULT_HARNESS_FILES_RESTORE_H
#define CUFAULT_HARNESS_FILES_RESTORE_H

#include "common/state/undo.h"
#include "harness/util/error.h"

struct undo_entry {
    struct undo_record record;
    const char *path, *other;
};

typedef LIST(struct undo_entry) undo_entries;

/* Returns the entries of the log in this folder, earliest first. */
undo_entries undo_read(const char *folder);

/* Returns a file or folder that the log's runs have made and that is still there, or NULL. */
const char *undo_find_made(const char *folder);

/* False if the path still has the very file that an UNDO_FILE or UNDO_SHORTER entry describes. */
bool undo_may_have_changed(const struct undo_entry *entry);

/* Returns the path of the mark which says that a file is shared, and must not be put back. */
const char *undo_shared_mark(const char *folder, uint64_t inode);

/* Puts every file back as it was before the first record, and empties the log. */
bool restore_files(const char *folder, struct error *error);

/*
 * This is for a run with no baseline, whose files may be all that the user has of its work. It only
 * puts back those that the run overwrote or removed, and first saves the run's versions under
 * `keep`. It then empties the log, and adds the number of those files to `*count`.
 */
bool restore_overwritten(const char *folder, const char *keep, size_t *count, struct error *error);

/* Empties the log, and leaves the files as they are. */
void restore_nothing(const char *folder);

#endif
