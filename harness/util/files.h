/* Small file operations. Those that fail leave the reason in errno. */
#ifndef CUFAULT_HARNESS_UTIL_FILES_H
#define CUFAULT_HARNESS_UTIL_FILES_H

#include <stdbool.h>
#include <stddef.h>

#include "harness/util/error.h"

/* The whole file with a terminator added, or NULL. A file over `limit` bytes gives EFBIG. */
char *read_file(const char *path, size_t limit, size_t *size);

bool write_all(int file, const void *data, size_t size);

/* Creates or replaces a file, and the folders above it. */
bool write_file(const char *path, const char *text, struct error *error);

/* Fails now if write_file() could not later, and changes no existing file. */
bool check_writable(const char *path, struct error *error);

/* Like mkdir -p. */
bool make_folders(const char *path);

/* Closes `*file` if it is open, and sets it to -1. */
void close_file(int *file);

#endif
