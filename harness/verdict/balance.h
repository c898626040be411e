/* Compares what a faulted run leaves at each site with what the baseline leaves there. */
#ifndef CUFAULT_HARNESS_VERDICT_BALANCE_H
#define CUFAULT_HARNESS_VERDICT_BALANCE_H

#include "harness/verdict/run.h"

typedef LIST(const struct process *) process_list;

/* One source location, summed over processes and over the compiler's copies of its code. */
struct balance {
    const struct site *site;
    const struct process *process; /* one that left something here */
    struct account account;        /* in the faulted run */
    struct amount usual;           /* what the baseline leaves */
    struct amount excess;          /* what is not explained; zero if nothing */
    bool failed;

    /* What was excused as having moved here: bytes for memory, a count for handles. */
    uint64_t moved;
    const struct site *moved_from;
};

typedef LIST(struct balance *) balance_list;

/* Both lists hold processes of one program. With an empty baseline, all that is left is excess. */
balance_list balance_sites(const process_list *faulted, const process_list *baseline);

#endif
