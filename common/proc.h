/* Reads /proc, without allocating or taking a lock. These functions may change errno. */
#ifndef CUFAULT_COMMON_PROC_H
#define CUFAULT_COMMON_PROC_H

#include <stdbool.h>
#include <stddef.h>

/* All zero if the process is gone, or there is no /proc. */
struct proc_status {
    char state; /* 'Z' for a zombie */
    int parent, threads;
};

/* The start of a small file, terminated. Empty if it cannot be read. */
void proc_read(const char *path, char *text, size_t size);

/*
 * Reads a file whose items end in `separator` into `item`, one after the other, until `is_wanted`
 * accepts one. An item is cut to fit. Returns 1 if one was accepted, else 0, or -1 for an error.
 */
int proc_find(const char *path, char separator, char *item, size_t size,
              bool (*is_wanted)(const char *item, void *data), void *data);

struct proc_status proc_status(int pid);

#endif
