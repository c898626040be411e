/* Characters that a web page or a word processor puts in the place of YAML's own. */
#ifndef CUFAULT_HARNESS_PLAN_LOOKALIKES_H
#define CUFAULT_HARNESS_PLAN_LOOKALIKES_H

#include <stddef.h>

/* What to say of the first that is outside comments and quotes, with its line; or NULL. */
const char *find_lookalike(const char *text, size_t size);

#endif
