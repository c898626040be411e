/* A shard is one of the parts into which --shard splits a campaign. */
#ifndef CUFAULT_HARNESS_REPORT_SHARD_H
#define CUFAULT_HARNESS_REPORT_SHARD_H

#include "harness/report/json_values.h"

#define EMPTY_SHARD "this shard got nothing to run; use fewer"

enum {
    MAX_SHARDS = 10000
};

struct shard {
    uint64_t index, count; /* The index starts at 1. Both are 0 for a campaign that is not split. */
    const char *campaign;  /* A hash of the plans and options that all its shards must share. */
};

/* True if this piece of work is the shard's. Pieces are dealt out in turn. */
bool shard_takes(const struct shard *shard, uint64_t piece);

/* Says what a shard's report leaves unchecked. */
const char *shard_caveat(const struct shard *shard);

/* Adds `shard` to a report, and returns its `details`, which only `cufault merge` reads. */
json_object *shard_write(json_object *root, const struct shard *shard);
struct shard shard_read(json_object *root);

/* Adds to a shard's report what cufault 0.1.0 did not write there yet. It is in shard_upgrade.c. */
void shard_upgrade(json_object *root);

#endif
