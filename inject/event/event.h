/*
 * One call on its way through the injector, whether it is the driver's, a library's or a pool's.
 * Its source makes the event, and pipeline/pipeline.h decides and commits it.
 */
#ifndef CUFAULT_INJECT_EVENT_EVENT_H
#define CUFAULT_INJECT_EVENT_EVENT_H

#include "inject/event/arguments.h"
#include "inject/state/process_state.h"

/* Where a call takes effect. */
struct placement {
    uint64_t context;
    int device; /* This is -1 if the call is about no device. */
    int card;   /* The card whose budget the call is about, or NO_CARD. */
    bool on_host;
    bool managed;   /* It is about a pool of managed memory, or a block from one. */
    bool capturing; /* A capture is under way, in the sense of a rule's filter. */
    bool captured;  /* The call itself goes into a graph, which then owns its memory. */
    bool usable;    /* The driver is ready, and so is a context if the call needs one. */
    bool
        primary_is_active; /* Before a call that retains that context, or after one that ends it. */
};

/* How far a call has come in the cap's protocol, which budget/admission.h explains. */
enum admission_state {
    ADMISSION_NOT_NEEDED, /* The call takes no memory. */
    ADMISSION_OPEN,       /* It takes memory, and nothing is set aside for it. */
    ADMISSION_PROMISED,   /* Its bytes count as held already. */
    ADMISSION_PAGE_TRIAL, /* Nothing is set aside, and its address will show if it needs a page. */
    ADMISSION_POOL_TRIAL, /* Its bytes count as held, but its pool may yet grow by more. */
};

struct admission {
    enum admission_state state;
    bool is_measured; /* What the call did to the pools' reserves is known. */
    struct charge charge;
    uint64_t limit;          /* What the card's budget may come to. */
    uint64_t reserve_before; /* What the call's pool had reserved before the call. */
};

struct call_event {
    /* The source fills these in. */
    enum call_id call;
    bool is_anonymous; /* It is not worth a stack, unless a rule may fail it or it is a misuse. */
    bool is_served;    /* A pool has handed the block out already, so it is too late to fail. */
    struct arguments arguments;

    /* event_decide() fills these in. */
    struct placement placement;
    struct site_record *site;     /* A source may give it for a call that is served. */
    struct misuse_record *misuse; /* A suspicion, which is withdrawn if the real call succeeds. */
    uint64_t ticket;              /* The ledger's serial number before the real call. */
    struct admission admission;
    int late_fault; /* A rule's status for a call that fails only after it has done its work. */

    int status; /* What the program is told. 0 is success for every source. */
};

static inline bool event_takes_memory(const struct call_event *event)
{
    return event->admission.state != ADMISSION_NOT_NEEDED;
}

/* False for a call that the driver would refuse anyway, or that has nothing to do. */
bool event_can_fail(const struct call_event *event);

/* Finds the site of the calling thread's stack, and counts the call there. It needs the lock. */
void event_find_site(struct call_event *event);

/* The site as an offset in the journal, or 0 if the call has none. */
uint32_t event_site_offset(const struct call_event *event);

/* The call's stream, in the form that any variant of a driver function takes. */
CUstream event_stream_handle(const struct call_event *event);

/* A number that tells the call's stream from all others, even other threads' default streams. */
uint64_t event_stream_id(const struct call_event *event);

#endif
