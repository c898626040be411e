/*
 * Finds out, for each site of a process that is about to end, how many of the objects that it
 * leaves the program still points to.
 */
#ifndef CUFAULT_HARNESS_CENSUS_CENSUS_H
#define CUFAULT_HARNESS_CENSUS_CENSUS_H

#include "harness/state/state.h"
#include "harness/util/table.h"
#include "harness/verdict/run.h"

struct census {
    uint32_t process;   /* Its index. */
    int refusal;        /* The errno with which the system kept the process closed, or 0. */
    struct table sites; /* By their offsets in the journal. */
};

/* The process should be standing still. Any thread may call this. */
const struct census *census_take(const struct state *state, uint32_t process);

/* Fills in `pointers` for each site of the process, once the run's records are collected. */
void census_apply(const struct census *census, struct run *run);

#endif
