/* Reduces a finding to what tells whether another run has found the same. */
#ifndef CUFAULT_HARNESS_VERDICT_SIGNS_H
#define CUFAULT_HARNESS_VERDICT_SIGNS_H

#include "harness/verdict/verdict.h"

/* Two findings have one cause if their `place` or their `cause` is the same. Keys are hashes. */
struct sign {
    const char *name; /* its kind, or for an outcome that outcome */
    int severity;     /* higher is worse */
    const char *place, *cause;
    const char *sort; /* stays the same when faults that play no part are left out */
};

struct sign sign_of(const struct evidence *evidence, const struct verdict *verdict,
                    const struct remark *finding);

/* True if a repeated or shrunk run still shows the finding. */
bool sign_recurs(const struct sign *sign, const struct sign *again);

#endif
