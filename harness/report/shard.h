/* One of the parts into which --shard splits a campaign. */
#ifndef CUFAULT_HARNESS_REPORT_SHARD_H
#define CUFAULT_HARNESS_REPORT_SHARD_H

#include "harness/report/json_values.h"

#define EMPTY_SHARD "this shard got nothing to run; use fewer"

enum {
    MAX_SHARDS = 10000
};

struct shard {
    uint64_t index, count; /* from 1; both are 0 for a campaign that is whole */
    const char *campaign;  /* a hash of the plans and options that all its shards must share */
};

/* Pieces of work are dealt out in turn. */
bool shard_takes(const struct shard *shard, uint64_t piece);

/* What its report leaves unchecked. */
const char *shard_caveat(const struct shard *shard);

/* Adds `shard` to a report, and returns the object for what only `cufault merge` reads. */
json_object *shard_write(json_object *root, const struct shard *shard);

struct shard shard_read(json_object *root);
json_object *shard_details(json_object *root);

#endif
