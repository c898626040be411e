/* Shortens a stack to the few frames by which a person knows the place. */
#ifndef CUFAULT_HARNESS_SYMBOLS_STACK_TEXT_H
#define CUFAULT_HARNESS_SYMBOLS_STACK_TEXT_H

#include "harness/symbols/stack.h"

/* Returns a text such as "solver_init  solver.c:46 < main  main.c:19". */
const char *stack_text(const struct stack *stack);

/* Names the same frames in a way that survives an edit: "solver_init solver.c < main main.c". */
const char *stack_text_without_lines(const struct stack *stack);

#endif
