/*
 * Judges the tensors that a Python program has at its end, before the interpreter's teardown and
 * after a collection. Something points to each of them, so the search for pointers cannot help.
 */
#ifndef CUFAULT_HARNESS_VERDICT_TENSOR_LEAKS_H
#define CUFAULT_HARNESS_VERDICT_TENSOR_LEAKS_H

#include "harness/verdict/leak_rules.h"
#include "harness/verdict/verdict.h"

/* `balances` are those of one program. */
void judge_python_tensors(const struct evidence *evidence, const balance_list *balances,
                          struct verdict *verdict);

#endif
