/*
 * Leaves some of a run's faults out, and writes rules for the rest. No I/O.
 *
 * A fault is known by its call's number at its site. One that is left out takes its retry with it,
 * and so may lower the numbers of the later ones.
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

struct omission {
    size_t first, end; /* of the hits */
    int64_t *shifts;   /* for each rule, the calls that they caused at its site */
};

/* With no shifts. */
struct omission omission_of(const struct hits *hits, size_t first, size_t end);

/* A plan's `faults`, or NULL if a plan cannot hold so many. */
const struct node *subset_without(const struct hits *hits, const struct omission *omission);

/* The same for the first `count` faults, but every rule stays, to count the calls at its site. */
const struct node *subset_of_first(const struct hits *hits, size_t count);

#endif
