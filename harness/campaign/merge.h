/* Makes one report of the shards of a sweep or a stress. It runs nothing. */
#ifndef CUFAULT_HARNESS_CAMPAIGN_MERGE_H
#define CUFAULT_HARNESS_CAMPAIGN_MERGE_H

#include "harness/report/series.h"

/* The shards are those of one campaign, in their order. `missing` is a doubt that names those that
 * are not there, or NULL. */
struct series_report merge_series(const struct series_report *shards, size_t count,
                                  const char *missing);

#endif
