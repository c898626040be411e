/* One hooked call on its way through the injector. */
#ifndef CUFAULT_INJECT_HOOKS_INVOCATION_H
#define CUFAULT_INJECT_HOOKS_INVOCATION_H

#include "common/state/journal.h"
#include "inject/hooks/arguments.h"
#include "inject/record/recorder.h"

/* Where a call takes effect. */
struct placement {
    uint64_t context;
    int device; /* or -1 */
    int card;   /* whose account it is about, or NO_CARD */
    bool on_host;
    bool managed;           /* a pool of managed memory, or a block from one */
    bool capturing;         /* as a rule's filter means it */
    bool captured;          /* into a graph, which then owns the memory */
    bool usable;            /* the driver and a context, if the call needs one, are ready */
    bool primary_is_active; /* before a call that retains it, or after one that lets it go */
};

struct invocation {
    enum call_id id;
    struct arguments arguments;
    CUresult status;
    int forced, poison; /* a rule's or a sticky status to end with, though the real call is made */
    bool outermost;     /* not made from inside another hooked call */
    bool recorded;      /* outermost, and part of a run */
    bool is_made;       /* before it was decided */
    bool anonymous;     /* not worth a stack, unless a rule may fail it or it is a misuse */
    struct placement placement;
    struct site_record *site;
    struct misuse_record *misuse; /* to withdraw if the driver accepts the call */
    uint64_t ticket;              /* the ledger's serial number before the call */

    bool takes_memory; /* so that it counts against a cap */
    struct charge charge;
    uint64_t limit;
    bool promised, on_trial; /* see limits_admit() */
    uint64_t reserve;        /* of its pool, before the call */
    bool is_measured;        /* what it did to the reserves is known */
    bool has_turn;
    uint64_t resident; /* before a call that starts CUDA; otherwise 0 */
};

/* False for a call that the driver would refuse anyway, or that has nothing to do. */
bool invocation_can_fail(const struct invocation *call);

/* As a journal offset; 0 if the call has none. */
uint32_t invocation_site(const struct invocation *call);

/* The caller holds the recorder's lock. */
void invocation_find_site(struct invocation *call);

/* The call's stream, as any variant of a driver function takes it. */
CUstream invocation_handle(const struct invocation *call);

/* Tells the call's stream from all others, the default streams of other threads too. Never 0. */
uint64_t invocation_stream(const struct invocation *call);
uint64_t invocation_stream_of(enum call_id call, CUstream stream);

#endif
