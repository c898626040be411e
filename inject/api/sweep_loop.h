/*
 * The loop of cufault.h that fails each call of a block in turn. The caller holds the process's
 * lock.
 */
#ifndef CUFAULT_INJECT_API_SWEEP_LOOP_H
#define CUFAULT_INJECT_API_SWEEP_LOOP_H

#include "inject/api/notice.h"
#include "inject/base/interposition.h"

/*
 * The number of failures after which a persistent fault ends, for a block that usually makes so
 * many calls. It is exported for the Python package, whose sweep has the same limit.
 */
EXPORT uint64_t cufault_retry_limit(uint64_t usual_calls);

/* Each of these adds what it finds wrong to `problems`. The first is for the last armed rule. */
bool sweep_loop_check_hooks(struct notice *problems);
bool sweep_loop_begin(const char *rule, struct notice *problems);
bool sweep_loop_next(struct notice *problems);
bool sweep_loop_end(struct notice *problems);

#endif
