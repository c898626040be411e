/* Shortens a stack to the few frames by which a person knows the place. */
#ifndef CUFAULT_HARNESS_SYMBOLS_STACK_TEXT_H
#define CUFAULT_HARNESS_SYMBOLS_STACK_TEXT_H

#include "harness/symbols/stack.h"

/* Returns a text such as "solver_init  solver.c:46 < main  main.c:19". */
const char *stack_text(const struct stack *stack);

#endif
