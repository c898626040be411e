/* The injector's state for this process, and the one lock that guards it and the journal. */
#ifndef CUFAULT_INJECT_RECORD_RECORDER_H
#define CUFAULT_INJECT_RECORD_RECORDER_H

#include "inject/model/misuse.h"
#include "inject/model/triggers.h"

enum {
    MAX_DEVICES = 256
};

struct recorder {
    struct triggers triggers;
    struct ledger ledger;
    struct failed_allocation failed_allocation;
    /* The calls that have failed, by injection or for lack of memory. After 255 it goes on at 1. */
    uint8_t failures;
    bool has_graph_memory;
    bool has_marked;
    bool forks_are_own; /* an origin's, whose children take this process's place */
    uint64_t primary_contexts[MAX_DEVICES];
};

/* Joins the run on first use. False outside a run, where nothing else here may be called. */
bool recorder_start(void);

/*
 * Never call the driver, dlopen() or dlsym() with the lock held: they take locks of their own. Nor
 * a cancellation point, other than as common/uncancelled.h does, nor malloc(): see heap.h.
 */
struct recorder *recorder_lock(void);
void recorder_unlock(void);

/* True in a signal handler that has interrupted its own thread at the lock. */
bool recorder_is_busy_here(void);

/* These hold the lock across a fork, so no other fork handler may run between them. */
void recorder_before_fork(void);
void recorder_after_fork(void);
void recorder_in_child(void);

/* The ledger's serial number, with no need of the lock. */
uint64_t recorder_ticket(void);

#endif
