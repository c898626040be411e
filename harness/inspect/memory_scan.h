/*
 * Searches a process for the program's own pointers to some objects, as a conservative garbage
 * collector would: any word whose value lies inside an object counts as a pointer to it.
 *
 * The search starts from the program's variables and live frames, and follows pointers through the
 * heap. The driver points to every object too. So all that NVIDIA's code can reach is set aside
 * first, and the search never enters it.
 */
#ifndef CUFAULT_HARNESS_INSPECT_MEMORY_SCAN_H
#define CUFAULT_HARNESS_INSPECT_MEMORY_SCAN_H

#include "harness/inspect/address_space.h"
#include "harness/util/index.h"

/* A target below this is a number of 32 bits. */
enum {
    SMALLEST_POINTER = 1 << 16
};

/* From the weakest evidence to the strongest. */
enum reach {
    REACH_NONE,
    REACH_FROM_MAIN, /* Only the frame of `main` leads to it. */
    REACH_FULL,
};

struct memory_scan {
    const struct address_space *space;
    const struct pointer_roots *roots;
    number_list handles; /* The values by which the program knows CUDA's own structures. */

    address_ranges targets; /* In ascending order. */
    struct index readable;  /* The starts of those that are host memory, and may hold pointers. */
    enum reach *reaches;    /* The result, with one entry for each target. */
};

void memory_scan_run(const struct memory_scan *scan);

#endif
