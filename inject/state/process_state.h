/*
 * All that the injector knows about this process and its threads, and the lock that guards it.
 *
 * A forked child owns none of its parent's objects and writes a journal of its own, so it starts
 * with this state empty. A new member needs no code for that. What a child should inherit stays in
 * the file that uses it: the addresses of functions, the armed rule, and the frame of `main`. The
 * process's place in the run is in session.h.
 */
#ifndef CUFAULT_INJECT_STATE_PROCESS_STATE_H
#define CUFAULT_INJECT_STATE_PROCESS_STATE_H

#include <assert.h>
#include <pthread.h>

#include "inject/base/word_map.h"
#include "inject/ledger/misuse.h"
#include "inject/ledger/triggers.h"

enum {
    MAX_DEVICES = 256,
    LAST_MEMO_BITS = 11,
    MAX_SCOPE_FAULTS = 8,
    OPEN_REQUESTS = 4,
    RECENT_SEGMENTS = 64,
};

/* What is known about one device ordinal. */
struct device_state {
    _Atomic int card; /* Its place in the run's table of cards, or 0 until it is asked for. */
    _Atomic int sticky_status; /* The sticky error that a rule has given it, or 0. */
    _Atomic uint64_t sticky_context;
    uint64_t primary_context;
};

/* The journal's file, and an index for each sort of record that is written only once. */
struct journal_state {
    struct journal_header *header;
    size_t file_size;
    bool is_unavailable;
    struct request_record *request;
    struct tree texts, misuses, stale_reads;
    struct word_map sites, first_sites; /* Their keys are identities, and those of site_keys. */
    const void *answers;                /* The answer file, once it is mapped. */
    int answer_bits;
};

/* The code of a module, where it is loaded. */
struct recent_segment {
    uintptr_t start, end, base;
    uint32_t record;
    uint64_t identity;
};

/* Caches that lead from addresses in this process to records. An unloaded library outdates them. */
struct stack_caches {
    struct tree modules_by_name;
    struct recent_segment segments[RECENT_SEGMENTS];
    unsigned segments_seen;
    uint64_t unloads; /* How many libraries had been unloaded when they were last emptied. */
    size_t memo_bytes;
    struct memo *last_memos[1 << LAST_MEMO_BITS];
    struct memo **memos; /* It has 2 to the power of `memo_bits` buckets. */
    int memo_bits;
    size_t memo_count;
    struct keyed_site *sites_by_key;
    struct lent_frames *lent;
};

/* What the rule that the program has armed has done since then. */
struct arming_tally {
    uint64_t matched, fired;
    const struct site_record *first_site; /* Where it first fired. */
    uint64_t first_size;
};

/* The rules that have started a shortage of one class of memory. */
struct shortage_causes {
    struct rule_set rules;
    _Atomic bool is_armed; /* The armed rule is among them. It is lifted without the lock. */
};

/* The kernel launch that looks most as if it was given a failed allocation's null pointer. */
struct suspect_launch {
    int likeness;                 /* An enum of null_parameters.c; 0 if there is no suspect. */
    struct misuse_record *misuse; /* Its count stays 0 until the driver confirms the suspicion. */
    uint64_t stream, context;
};

/* The part of the log of operations that the Python package has asked for. */
struct armed_log {
    _Atomic bool is_open;
    struct span operations;      /* These count the journal's operations from 1. */
    const struct record *newest; /* It is NULL until the log has one. */
};

struct process_state {
    /* The process's lock guards the members from here to the next comment like this. */
    struct journal_state journal;
    int64_t published_bytes; /* The ledger's device bytes, as the run state has them. */
    struct failed_allocation failed_allocation;
    uint8_t failures; /* Counts the failed calls, injected or real. After 255 it goes on at 1. */
    bool has_graph_memory, has_marked;
    int shortages;              /* How often the harness has looked at who holds the memory. */
    uint64_t iteration_ends_at; /* For timed iterations. It is 0 until the first CUDA call. */
    uint32_t explained_failure; /* The site of a failure whose misuse is on record already. */
    uint64_t tick,
        calls_in_tick; /* The coarse time of the last commit, and those before it then. */
    struct suspect_launch suspect;
    struct ledger ledger;
    struct share *shares[MAX_CARDS];
    struct triggers triggers, armed_triggers;
    struct arming_tally armed_tally;
    struct shortage_causes shortage_causes[MEMORY_CLASSES];
    struct stack_caches stacks;
    LIST_HEAD(, hold) holds;
    struct address_range piled; /* The blocks of all sites with a `pile_limit` lie within it. */
    uint64_t logged_faults;
    struct armed_log armed_log;
    struct communicator *communicators;

    /* These may be read without the lock. */
    struct capture *_Atomic captures; /* The streams that are capturing into a graph. */
    _Atomic uint64_t epoch;     /* It rises when a cached answer of the driver may be wrong. */
    _Atomic int sticky_devices; /* How many devices have a sticky error. */
    _Atomic uint64_t operation_count, hold_count; /* The second counts those that have not ended. */
    _Atomic uint64_t lifts; /* It rises when the armed rule is lifted, which ends its holds. */
    _Atomic uint64_t time_in_order; /* How long calls have waited for their own work. */
    _Atomic bool holds_are_over, has_managed_memory;
    _Atomic bool has_failed_allocation, has_reserves, has_device_name;
    _Atomic bool overwrites_freed;    /* The Python package is looking for races. */
    _Atomic bool has_found_no_device; /* Its cuInit has failed, because its cards are lost. */
    _Atomic bool tensors_are_final;   /* Python is ending, so pools make no more events. */
    _Atomic int exception_searches;   /* How often it has looked at what an exception holds. */
    _Atomic int awaited_piles;        /* The sites whose search is still to come. */
    _Atomic bool has_searched_piles;  /* So it notes which blocks are still in use. */
    _Atomic bool is_starting_primary; /* A thread is retaining a primary context. */
    _Atomic uint64_t started_cards;   /* A bit for each card. The host's stands for the driver. */
    struct device_state devices[MAX_DEVICES];

    /* This mutex guards the two members after it. reserves.c explains it. */
    pthread_mutex_t reserves_mutex;
    uint64_t graph_cards; /* A bit for each card on which a graph may have memory. */
    int graph_devices[MAX_CARDS];
};

/* The outermost library call that a thread is in, and what has happened inside it. */
struct library_scope {
    unsigned apis; /* A bit for each library that has been entered. */
    enum call_id call;
    uint64_t made_in; /* The stamp of the objects that were made inside, or 0 if there are none. */
    unsigned fault_count;
    struct site_record
        *faults[MAX_SCOPE_FAULTS]; /* Further sites are not told how the call ended. */
};

/* A failure that the runtime keeps as a thread's last error. */
struct last_error {
    enum call_id call;
    uint64_t target, size;
    bool made_room;            /* Something has been released or waited for since. */
    struct stale_record draft; /* Its status is 0 if there is no failure to follow. */
};

/* An answer of the driver to a question about `key`. It holds while `epoch` is the process's. */
struct cached_answer {
    uint64_t epoch, key, value;
};

/* A pool of the program's own has asked whether to fail, and has not reported the block yet. */
struct open_request {
    uint8_t pool;
    struct site_record *site;
};

/* The hold that a rule has chosen for a call. */
struct wanted_hold {
    uint64_t length;
    bool is_on_host, is_armed;
    uint64_t lifts; /* For the armed rule, the process's count at that time. */
};

/* The calls of NCCL that a thread has made since its outermost ncclGroupStart(). */
struct nccl_group {
    unsigned depth;
    bool has_calls;      /* Some call has been made in it, so it has work that can fail. */
    bool has_real_calls; /* One of them has reached NCCL. */
    int status;          /* A rule has failed one of them with this, which fails them all. */
    struct late_child *children; /* The communicators that NCCL hands out when it ends. */
};

struct thread_state {
    /* The calls that the thread is in. A forked child is still in them, so these three stay. */
    volatile int lock_depth; /* It is above 1 if a signal handler calls fork() under the lock. */
    bool is_in_driver;
    struct library_scope library_scope;

    int32_t number; /* It counts from 1, and is 0 until the thread makes a call that could fail. */
    struct cached_answer device, pool;
    struct last_error last_error;
    struct wanted_hold hold;
    uint64_t armed_nth; /* The armed rule's count for the work that is about to be logged, or 0. */
    struct operation_record *last_operation;
    struct nccl_group nccl_group;
    bool borrows_frames; /* It works for other threads, as that of a backward pass does. */
    bool has_met_a_fault;
    bool is_losing_device; /* The fault that it is about to deliver loses the card. */
    bool is_denied_memory; /* A tensor is being failed, so its pool gets nothing from the driver. */
    struct open_request open_requests[OPEN_REQUESTS]; /* One pool may draw from another. */
};

extern struct process_state this_process;
extern _Thread_local struct thread_state this_thread;

/* Joins the run on first use. Returns false outside a run, where hooks only pass calls on. */
bool process_join_run(void);

/*
 * While it holds the lock, a thread must not call the driver, dlopen() or dlsym(), which take locks
 * of their own. Nor may it call malloc() (see raw_malloc.h) or reach a cancellation point (see
 * common/uncancelled.h).
 */
void process_lock(void);
void process_unlock(void);

/* This also tells a signal handler that it has interrupted its own thread at the lock. */
static inline bool process_is_locked_here(void)
{
    return this_thread.lock_depth;
}

#define ASSERT_LOCKED() assert(process_is_locked_here())
#define ASSERT_UNLOCKED() assert(!process_is_locked_here())

/* The fork handlers. They hold the lock across a fork, so no other handler may run between them. */
void process_before_fork(void);
void process_after_fork(void);
void process_in_child(void);

/* While this is set, the child of a fork takes this process's place and keeps its state. */
extern _Atomic bool process_is_fork_server;

#endif
