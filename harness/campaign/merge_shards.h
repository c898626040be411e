/* Makes one report of the shards of a sweep or a stress. It runs nothing. */
#ifndef CUFAULT_HARNESS_CAMPAIGN_MERGE_SHARDS_H
#define CUFAULT_HARNESS_CAMPAIGN_MERGE_SHARDS_H

#include "harness/report/multi_run_report.h"

/*
 * The shards are those of one campaign, in their order. `missing` is a sentence that names the
 * shards that are not there, or NULL.
 */
struct multi_run_report merge_shards(const struct multi_run_report *shards, size_t count,
                                     const char *missing);

#endif
