/* What this process holds, for cufault.h. The caller holds the process's lock. */
#ifndef CUFAULT_INJECT_API_INVENTORY_H
#define CUFAULT_INJECT_API_INVENTORY_H

#include "include/cufault.h"
#include "inject/api/notice.h"

/* By enum cufault_counter. Those about the armed rule are 0. */
struct inventory {
    uint64_t counters[CUFAULT_COUNTERS];
};

struct inventory inventory_take(void);

/* A line for each site at which the program's own code holds something. */
void inventory_list(struct notice *notice);

void inventory_checkpoint(void);

/* A line for each site that has grown since the checkpoint. False, and none, unless a total has. */
bool inventory_list_growth(struct notice *notice);

#endif
