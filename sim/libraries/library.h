/*
 * What the stand-ins for NVIDIA's libraries share. Like the real ones they work through the
 * driver's exported functions, and leave the program's last error alone. No maths is done.
 */
#ifndef CUFAULT_SIM_LIBRARIES_LIBRARY_H
#define CUFAULT_SIM_LIBRARIES_LIBRARY_H

#include <cuda.h>
#include <library_types.h>
#include <stdbool.h>
#include <stdlib.h>

#pragma GCC visibility push(hidden)

enum {
    MOST_BLOCKS = 8
};

/* The start of each object that a library hands out. */
struct handle {
    int type; /* 0 once it is destroyed */
    CUstream stream;
    CUdeviceptr blocks[MOST_BLOCKS];
};

/* Sees to it that this thread has a context. */
bool library_start(void);

/* Picks the major version, the minor one or the patch level. */
bool library_property(libraryPropertyType type, const int version[3], int *value);

/* Zeroed but for its type. It is never freed, so that its later use can be refused. */
void *handle_new(int type, size_t size);
bool handle_is(const void *handle, int type);
bool handle_allocate(struct handle *handle, size_t bytes);
void handle_free_blocks(struct handle *handle);

/* Launches a kernel that does nothing, so that faults of the driver surface. */
bool handle_run(const struct handle *handle);

#pragma GCC visibility pop

#endif
