/* Offers small file operations. Those that fail leave the reason in errno. */
#ifndef CUFAULT_HARNESS_UTIL_FILES_H
#define CUFAULT_HARNESS_UTIL_FILES_H

#include <sys/types.h>

#include "harness/util/error.h"

/*
 * Returns the whole file with a terminator added, or NULL. A file over `limit` bytes gives EFBIG.
 */
char *read_file(const char *path, size_t limit, size_t *size);

/* Does the same for the rest of an open file. */
char *read_all(int file, size_t limit, size_t *size);

/* Reads from `offset` on, until the end or an error. Returns the number of bytes. */
size_t pread_all(int file, void *data, size_t size, off_t offset);

bool write_all(int file, const void *data, size_t size);

/* Copies `source`, from `offset` on, to `target`. It fails if either descriptor is -1. */
bool copy_contents(int target, int source, off_t offset);

/* Creates or replaces a file, and the folders above it. Nobody ever sees a part of the text. */
bool write_file(const char *path, const char *text, struct error *error);

/*
 * Does the same for a file that only its owner may read, whatever the mode of the one it replaces.
 */
bool write_private_file(const char *path, const char *text, struct error *error);

/* Opens or creates such a file. Returns -1 on failure. */
int open_private(const char *path, int flags);

/* Fails now if write_file() could not later, and changes no existing file. */
bool check_writable(const char *path, struct error *error);

/* Removes what write_file() would replace, or else empties it. */
bool discard_file(const char *path);

/* Opens a new hidden file in the folder of `path`, to be renamed to it. Returns -1 on failure. */
int create_beside(const char *path, mode_t mode, const char **created);

/* Opens a new file in this folder that is gone once it is closed. Returns -1 on failure. */
int open_nameless(const char *folder, const char *purpose);

/* True for two names of one regular file. `other` may be NULL. */
bool same_file(const char *one, const char *other);

/* Returns a text that changes whenever the file does, or NULL if it is not a regular file. */
const char *file_stamp(const char *path);

const char *folder_of(const char *path);
const char *absolute_path(const char *path);

/* Hashes and measures the file from `offset` to its end. */
bool hash_file(int file, off_t offset, uint64_t *hash, uint64_t *size);

/* Lists the names in a folder, except the hidden ones. A folder that cannot be read has none. */
text_list folder_names(const char *path);

/* Works like `mkdir -p`. */
bool make_folders(const char *path);

/* Closes `*file` if it is open, and sets it to -1. It leaves errno alone. */
void close_file(int *file);

#endif
