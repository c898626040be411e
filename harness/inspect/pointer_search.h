/*
 * Finds out, for each site of a process that is about to end, how many of the objects that it
 * leaves the program still points to.
 */
#ifndef CUFAULT_HARNESS_INSPECT_POINTER_SEARCH_H
#define CUFAULT_HARNESS_INSPECT_POINTER_SEARCH_H

#include "harness/state/state.h"
#include "harness/util/index.h"
#include "harness/verdict/run.h"

struct pointer_search {
    uint32_t process;   /* Its index. */
    int refusal;        /* The errno with which the system kept the process closed, or 0. */
    struct index sites; /* The key is the offset of a site's record. */
};

/* The process should be standing still. Any thread may call this. */
const struct pointer_search *pointer_search_run(const struct state *state, uint32_t process);

/* Fills in `pointers` for each site of the process, once the run's records are collected. */
void pointer_search_apply(const struct pointer_search *search, struct run *run);

#endif
