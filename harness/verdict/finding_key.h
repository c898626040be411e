/* Reduces a finding to the hashes that tell whether another run has found the same defect. */
#ifndef CUFAULT_HARNESS_VERDICT_FINDING_KEY_H
#define CUFAULT_HARNESS_VERDICT_FINDING_KEY_H

#include "harness/verdict/verdict.h"

/* Two findings are one defect if they have the same `site` or the same `cause`. */
struct finding_key {
    const char *site;   /* It stands for the exact place at which the finding shows. */
    const char *cause;  /* It stands for the code that mishandles the failure, whoever called it. */
    const char *shrink; /* It stays the same when faults that play no part are left out. */
};

/* Returns an array with the key of each of the verdict's findings. */
const struct finding_key *finding_keys(const struct evidence *evidence,
                                       const struct verdict *verdict);

/* True if `again`, the key of a finding in a repeated or shrunk run, is of the same finding. */
bool finding_key_recurs(const struct finding_key *key, const struct finding_key *again);

#endif
