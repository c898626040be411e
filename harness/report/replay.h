/* Writes the plan that repeats a run's faults: by process, site and occurrence. */
#ifndef CUFAULT_HARNESS_REPORT_REPLAY_H
#define CUFAULT_HARNESS_REPORT_REPLAY_H

#include "harness/report/json_values.h"
#include "harness/verdict/verdict.h"

/* Returns a plan that fails the same calls again, with every option that was in effect. */
const char *replay_plan_text(const struct evidence *evidence);

/*
 * Returns what the rules failed, in a form from which any part can be replayed, or NULL if that
 * cannot be named. `rules` is a YAML list of rules with no triggers. Each of the `spans` has the
 * index of a `rule`, and the `first` and `last` of the calls that it failed in a row. The earliest
 * span comes first. The object lives as long as the harness's memory.
 */
json_object *replay_name_faults(const struct evidence *evidence);

#endif
