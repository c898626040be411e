/*
 * Adds to the undo log before the program changes a file. These functions take no lock of the
 * process, leave errno alone, and are safe in a signal handler and after vfork().
 */
#ifndef CUFAULT_INJECT_FILES_UNDO_LOG_H
#define CUFAULT_INJECT_FILES_UNDO_LOG_H

#include <stdbool.h>

/* `folder` is a descriptor or AT_FDCWD, as for openat(). `flags` are those of open(). */
void undo_before_open(int folder, const char *path, int flags);

/* This is for a file that is open for writing, and is about to be used with these flags. */
void undo_before_use(int descriptor, int flags);

/* The first comes before a folder or a link is made, the second after a temporary one was. */
void undo_before_making(int folder, const char *path);
void undo_after_making(const char *path);

void undo_before_chmod(int folder, const char *path);

/*
 * Returns false for the log itself, which must stay although the program clears the output folder.
 */
bool undo_before_removal(int folder, const char *path);

void undo_before_rename(int from_folder, const char *from, int to_folder, const char *to);

#endif
