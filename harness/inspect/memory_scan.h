/*
 * Scans a process's memory for the program's own pointers to some targets, as a conservative
 * garbage collector would: any word whose value lies inside a target counts as a pointer to it.
 *
 * The scan starts from the program's variables and live frames, and follows pointers through the
 * heap. The driver points to every target too, so whatever NVIDIA's code can reach is set aside
 * first, and the scan never enters it.
 */
#ifndef CUFAULT_HARNESS_INSPECT_MEMORY_SCAN_H
#define CUFAULT_HARNESS_INSPECT_MEMORY_SCAN_H

#include "harness/inspect/address_space.h"
#include "harness/util/index.h"

/* A target below this is a number of 32 bits. */
enum {
    SMALLEST_POINTER = 1 << 16
};

/* These go from the weakest evidence to the strongest. */
enum reach {
    REACH_NONE,
    REACH_FROM_MAIN, /* Only the frame of `main` leads to it. */
    REACH_FULL,
};

struct memory_scan {
    const struct address_space *space;
    const struct pointer_roots *roots;
    number_list handles; /* By these values the program knows CUDA's own structures. */

    address_ranges targets; /* They must be in ascending order. */
    /* It has the starts of the targets that are host memory, and are scanned too. */
    struct index readable;
    enum reach *reaches; /* This is the result, with one entry for each target. */
};

void memory_scan_run(const struct memory_scan *scan);

#endif
