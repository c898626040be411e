/* Carries out an undo log. No process of its runs may be left. */
#ifndef CUFAULT_HARNESS_FILES_RESTORE_H
#define CUFAULT_HARNESS_FILES_RESTORE_H

#include "harness/util/error.h"

/* Puts every file back as it was before the first record, and empties the log. */
bool restore_files(const char *folder, struct error *error);

/*
 * For a run with no baseline, whose files may be all that the user has of its work. This only puts
 * back those that it overwrote or removed, and first saves its own versions under `keep`. It then
 * empties the log, and adds the files that were put back to `*count`.
 */
bool restore_overwritten(const char *folder, const char *keep, size_t *count, struct error *error);

/* Empties the log, and leaves the files as they are. */
void restore_nothing(const char *folder);

#endif
