/* ${NAME} and ${NAME:-DEFAULT} in a suite's commands and paths. */
#ifndef CUFAULT_HARNESS_PLAN_VARIABLES_H
#define CUFAULT_HARNESS_PLAN_VARIABLES_H

#include "harness/plan/values.h"

/* A text with its variables replaced, and two forms of it that keep the environment's values out.
 */
struct expansion {
    const char *value;
    const char *shown; /* with the references as they were written */
    const char *shell; /* one word that a shell expands to the value */
};

/* For a text that has no variables. */
struct expansion expansion_of(const char *text);

struct expansion expansion_join(struct expansion first, struct expansion second);

/*
 * `fallbacks` are assignments for names that the environment lacks. Each value that comes from the
 * environment is added to the secrets.
 */
bool expand_variables(struct field field, const text_list *fallbacks, struct expansion *result);

/* Adds the variables that these words leave to a shell to the secrets. `words` may be NULL. */
void variables_note_in_shell(const char *const *words);

#endif
