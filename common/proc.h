/* Reads /proc, without allocating or taking a lock. These functions may change errno. */
#ifndef CUFAULT_COMMON_PROC_H
#define CUFAULT_COMMON_PROC_H

#include <stddef.h>

/* All zero if the process is gone, or there is no /proc. */
struct proc_status {
    char state; /* 'Z' for a zombie */
    int parent, threads;
};

/* The start of a small file, terminated. Empty if it cannot be read. */
void proc_read(const char *path, char *text, size_t size);

struct proc_status proc_status(int pid);

#endif
