/* Decides whether floating-point results agree, as printed or as stored in a binary file. */
#ifndef CUFAULT_HARNESS_RESULTS_NUMBERS_H
#define CUFAULT_HARNESS_RESULTS_NUMBERS_H

#include "harness/results/tokens.h"

/* A value agrees with the expected one if it is within `absolute` + `relative` * |expected|. */
struct tolerance {
    double relative, absolute;
};

/* True for two numbers that agree. Whole numbers must be equal. */
bool numbers_agree(struct tolerance tolerance, const struct token *expected,
                   const struct token *actual);

/* True if the two differ only as arrays of floats or doubles do whose values agree. */
bool binaries_agree(struct tolerance tolerance, struct bytes expected, struct bytes actual);

/*
 * Makes `masked`, a copy of a binary file, like `expected` wherever `repeat` is not. False if that
 * is more than a few time stamps and checksums could explain. All three have one size.
 */
bool binaries_mask(char *masked, struct bytes expected, struct bytes repeat);

#endif
