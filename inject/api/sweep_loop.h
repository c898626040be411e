/* The loop of cufault.h that fails each call of a block in turn. The caller holds the recorder's
 * lock. */
#ifndef CUFAULT_INJECT_API_SWEEP_LOOP_H
#define CUFAULT_INJECT_API_SWEEP_LOOP_H

#include "inject/api/notice.h"

/* Each adds what is wrong to `problems`. */
bool sweep_loop_begin(const char *rule, struct notice *problems);
bool sweep_loop_next(struct notice *problems);
bool sweep_loop_end(struct notice *problems);

#endif
