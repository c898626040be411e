/* What the fuzz targets share. Each defines fuzz_one(), and becomes a program of its own. */
#ifndef CUFAULT_TESTS_FUZZ_FUZZ_H
#define CUFAULT_TESTS_FUZZ_FUZZ_H

#include "harness/util/error.h"

/* Ends the program, as a finding, unless the condition holds. */
#define INSIST(condition) insist(condition, #condition)

/* The input has a terminator after its `size` bytes. All memory is released afterwards. */
void fuzz_one(const char *input, size_t size);

void insist(bool holds, const char *condition);

/* Wrong input must be blamed on the input, and with a reason. */
void insist_on_refusal(const struct error *error);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#endif
