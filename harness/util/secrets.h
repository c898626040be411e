/* Hides the values of environment variables in cufault's own output, and shows their names. */
#ifndef CUFAULT_HARNESS_UTIL_SECRETS_H
#define CUFAULT_HARNESS_UTIL_SECRETS_H

#include "harness/util/text.h"

/* True for a name such as HF_TOKEN or DB_PASSWORD. */
bool secrets_is_telling_name(const char *name);

/*
 * From now on `reference`, such as "${TOKEN}", stands for the value of the variable `name`, also in
 * all that is printed to stderr. A value such as "3" or "leak" would match in unrelated text, so a
 * value must have 6 bytes to be hidden, or 3 if its name suggests a secret.
 */
void secrets_add(const char *name, const char *value, const char *reference);

bool secrets_exist(void);

/* Returns the text with references in place of values, or the same pointer if it has none. */
const char *secrets_hide(const char *text);

#endif
