/* The loop of cufault.h that fails each call of a block in turn. The caller holds the recorder's
 * lock. */
#ifndef CUFAULT_INJECT_API_LOOP_H
#define CUFAULT_INJECT_API_LOOP_H

#include "inject/api/notice.h"

/* Each adds what is wrong to `problems`. */
bool loop_begin(const char *rule, struct notice *problems);
bool loop_next(struct notice *problems);
bool loop_end(struct notice *problems);

#endif
