/* What a shard of a sweep or a stress adds to its JSON, so that its report can be read back. */
#ifndef CUFAULT_HARNESS_REPORT_SERIES_SHARD_H
#define CUFAULT_HARNESS_REPORT_SERIES_SHARD_H

#include "harness/report/series.h"

void series_shard_write(const struct series_report *report, json_object *details);

/* False if the report is damaged. Its causes have no `runs`, and their trials no summaries. */
bool series_shard_read(json_object *root, struct series_report *report);

#endif
