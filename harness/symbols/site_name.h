/* Names sites as plans do: by the functions on the stack, innermost first. It does no I/O. */
#ifndef CUFAULT_HARNESS_SYMBOLS_SITE_NAME_H
#define CUFAULT_HARNESS_SYMBOLS_SITE_NAME_H

#include "common/state/journal.h"
#include "harness/symbols/stack.h"

/*
 * Returns the value of `site` that matches this stack's group and no other. An entry is a function,
 * or with BY_LINE "function file:line". A last "$" stands for the end of the stack.
 */
text_list site_name(const struct stack *stack, enum grouping grouping);

/*
 * True if the stack starts with these entries. An entry may also have a scope, or be "file:line".
 */
bool site_matches(const text_list *site, const struct stack *stack);

/*
 * Returns the value of `stack` that matches only these frames: each with its line, and none folded.
 */
text_list stack_name(const struct stack *stack);
bool stack_has_name(const struct stack *stack, const text_list *name);

/* True if a function on the stack has this name, with or without its scope, or fits this glob. */
bool stack_is_inside(const struct stack *stack, const char *function);

#endif
