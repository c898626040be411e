/* One hooked call on its way through the injector. */
#ifndef CUFAULT_INJECT_HOOKS_INVOCATION_H
#define CUFAULT_INJECT_HOOKS_INVOCATION_H

#include "common/state/journal.h"
#include "inject/hooks/arguments.h"

/* Where a call takes effect. */
struct placement {
    uint64_t context;
    int device; /* or -1 */
    bool on_host;
    bool captured; /* into a graph, which then owns the memory */
    bool usable;   /* the driver and a context, if the call needs one, are ready */
};

struct invocation {
    enum call_id id;
    struct arguments arguments;
    CUresult status;
    bool outermost; /* not made from inside another hooked call */
    bool recorded;  /* outermost, and part of a run */
    struct placement placement;
    struct site_record *site;
    struct misuse_record *misuse; /* to withdraw if the driver accepts the call */
    uint64_t ticket;              /* the ledger's serial number before the call */
};

#endif
