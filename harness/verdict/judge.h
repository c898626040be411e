/* Judges a run against its plan and its baseline. Nothing in this folder does I/O. */
#ifndef CUFAULT_HARNESS_VERDICT_JUDGE_H
#define CUFAULT_HARNESS_VERDICT_JUDGE_H

#include "harness/verdict/verdict.h"

/* True if a faulted run can be compared with this baseline. */
bool verdict_baseline_is_usable(const struct plan *plan, const struct run *baseline);

struct verdict verdict_judge(const struct evidence *evidence);

#endif
