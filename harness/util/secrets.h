/* The values of environment variables that cufault's own output shows by their names. */
#ifndef CUFAULT_HARNESS_UTIL_SECRETS_H
#define CUFAULT_HARNESS_UTIL_SECRETS_H

#include "harness/util/text.h"

/* True for a name such as HF_TOKEN or DB_PASSWORD. */
bool secrets_is_telling_name(const char *name);

/*
 * From now on `reference`, such as "${TOKEN}", stands for the value of the variable `name`, also
 * in all that is printed to stderr. A value such as "3" or "leak" would match in unrelated text,
 * so it takes 6 bytes to count, or 3 under a telling name.
 */
void secrets_add(const char *name, const char *value, const char *reference);

bool secrets_exist(void);

/* The text with references in place of values. It is the same pointer if there was none. */
const char *secrets_hide(const char *text);

#endif
