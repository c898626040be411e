/* Compares what a run has produced, its output and its files, with what it should have. */
#ifndef CUFAULT_HARNESS_VERDICT_PRODUCTS_H
#define CUFAULT_HARNESS_VERDICT_PRODUCTS_H

#include "harness/results/compare.h"
#include "harness/verdict/verdict.h"

struct product_difference {
    uint64_t count;      /* The lines, or for a binary or missing file the files, that differ. */
    const char *message; /* About the first product that differs. It is NULL if none does. */
    const char *value;   /* The expected value that standard output lacks, or NULL. */
    const char *announcement;
    text_list unchecked, doubts;
};

/* The standard is `peer`, or if that is NULL the baseline. */
struct product_difference products_compare(const struct evidence *evidence, const struct run *peer,
                                           bool allows_another_method);

/* False for a file that `ignore_files` names. */
bool product_is_compared(const struct expect *expect, const char *path);

/* The same for two runs whose products are the same, byte for byte. */
const char *products_hash(const struct run *run);

#endif
