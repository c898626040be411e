/*
 * Leaves some of a run's faults out, and writes rules for the rest. No I/O.
 *
 * Faults are known by their call's number at its site. A fault that is left out takes its retry
 * with it, and so may renumber the later ones. How far depends on the program, so there are several
 * guesses.
 */
#ifndef CUFAULT_HARNESS_CAMPAIGN_SUBSETS_H
#define CUFAULT_HARNESS_CAMPAIGN_SUBSETS_H

#include "harness/plan/node.h"
#include "harness/report/replay.h"

struct hit {
    size_t rule;
    uint64_t occurrence;
};

struct hits {
    const struct node *rules; /* a list, with no triggers */
    LIST(struct hit) list;    /* earliest first */
};

/* False if the faults cannot be named, or are too many. */
bool hits_from(const struct named_faults *named, struct hits *hits);

/* How many guesses there are when `dropped` faults are left out. */
unsigned subset_guesses(const struct hits *hits, size_t dropped);

/* A plan's `faults` without those from `first` up to `end`. NULL if a plan cannot hold so many. */
const struct node *subset_rules(const struct hits *hits, size_t first, size_t end, unsigned guess);

#endif
