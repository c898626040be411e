/*
 * The run file: what the harness and every process of one run share.
 *
 * The harness writes the compiled plan before the program starts. Each process that loads the
 * injector then adds itself to the process table. Nothing in the file is a lock or a pointer, so a
 * process may die at any instruction and leave it readable.
 */
#ifndef CUFAULT_COMMON_STATE_RUN_H
#define CUFAULT_COMMON_STATE_RUN_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#include "common/state/device_budget_layout.h"
#include "common/state/fork_protocol.h"
#include "common/state/plan.h"
#include "common/state/undo.h"

/* Names the private folder that holds the run file and the journals. */
#define STATE_VARIABLE "CUFAULT_STATE"
#define STATE_RUN_FILE "run"

/* Changes with the layout of the run file or of a journal, and with the rows of the call table. */
#define STATE_VERSION (UINT64_C(0x6375666c740b0000) | CALL_COUNT)

enum {
    MAX_PROCESSES = 1 << 18,
    NO_RANK = -1,
    TALLIED_DEVICES = 32,
};

/* The filters that the injector applies to each call, in the order in which it does. */
enum call_filter {
    FILTER_NONE,
    FILTER_AFTER,
    FILTER_UNTIL,
    FILTER_DEVICE,
    FILTER_CAPTURING,
    FILTER_MIN_SIZE,
    FILTER_MAX_SIZE,
    FILTER_COUNT
};

/* What became of a rule, over all processes. */
struct rule_tally {
    _Atomic uint64_t matched;  /* calls that passed its filters */
    _Atomic uint64_t shadowed; /* calls it would have failed, had an earlier rule not done so */
    _Atomic uint64_t fired;

    /* The rest is there to explain why a rule has matched no call. */
    _Atomic uint64_t last_filter; /* The last enum call_filter that has stopped a call. */
    _Atomic uint64_t
        after_events;          /* The most `after` events that one process has waited through. */
    _Atomic uint64_t largest;  /* The largest request that `min_size` has stopped. */
    _Atomic uint64_t smallest; /* The smallest that `max_size` has stopped, or 0. */
    _Atomic uint64_t
        devices; /* A bit for each device below TALLIED_DEVICES that `device` has stopped. */
};

/* Things that the injector could not follow. */
enum gap {
    GAP_RECORDS = 1 << 0,      /* out of room or memory: the records are incomplete */
    GAP_UNANSWERED = 1 << 1,   /* the harness never said which rules apply to a site */
    GAP_UNROUTED = 1 << 2,     /* a call was looked up in a variant that has no hook */
    GAP_GRAPH_MEMORY = 1 << 3, /* a graph allocates memory of its own */
    GAP_SPANS = 1 << 4,        /* too many separate faults to list each */
    GAP_SECOND_COPY = 1 << 5,  /* of one version of a library, whose calls have no hooks */
    GAP_KILLED_EARLY = 1 << 6, /* SIGKILL ended a child before it was listed */
    GAP_POOL_HOOK = 1 << 7,    /* The hook in a framework's pool did not work, and was given up. */
    GAP_OPERATIONS = 1 << 8,   /* A process has made more operations than its log holds. */
};

enum process_flag {
    PROCESS_LISTED = 1 << 0, /* the entry is filled in */
    PROCESS_USED_CUDA = 1 << 1,
    PROCESS_MAIN_RETURNED = 1 << 2,
    PROCESS_EXITED = 1 << 3,   /* exit_code is set */
    PROCESS_REAPED = 1 << 4,   /* wait_status is set */
    PROCESS_REPLACED = 1 << 5, /* by exec */
    PROCESS_KILLED = 1 << 6,   /* by the harness, when the run was over */
    PROCESS_DEAD = 1 << 7,     /* as another process found, before any parent did */
    PROCESS_USED_NVML = 1 << 8,
    PROCESS_SAW_A_LIMIT = 1 << 9, /* A cap has changed the answer to one of its queries. */
    PROCESS_OUTLIVED_STICKY_ERROR =
        1 << 10,                      /* it destroyed a poisoned context, and started another */
    PROCESS_ASKED_TO_STOP = 1 << 11,  /* as part of a server whose work was done */
    PROCESS_SIGNALLED = 1 << 12,      /* it has sent a signal to another process */
    PROCESS_KILLED_BY_PEER = 1 << 13, /* another process of the run has sent it SIGKILL */
    PROCESS_HELD_A_SIGNAL = 1 << 14,  /* A signal of its own has waited for the plan's reprieve. */
    PROCESS_ENDS = PROCESS_EXITED | PROCESS_REAPED | PROCESS_REPLACED | PROCESS_DEAD,
};

enum debugging {
    DEBUGGER_UNWANTED = 0,
    DEBUGGER_WANTED = -1,
    DEBUGGER_GONE = -2,
};

/* This query has the harness bring the GPU helper in line with the cap. */
#define QUERY_OCCUPY 1

/* What a process may ask of the harness as it exits. It also asks for a search at a pile. */
enum exit_query {
    EXIT_POINTER_SEARCH = 1 << 0, /* Look for the pointers to what it leaves. */
    EXIT_UNTRACE = 1 << 1,        /* Stop tracing it, because LeakSanitizer is about to. */
};

/* Resident bytes. Each is 0 if it was not measured. */
struct host_memory {
    uint64_t before_cuda;
    uint64_t start_up; /* added while the driver and its contexts started */
    uint64_t at_exit;
};

enum {
    RANK_SOURCES = 7
};

/* What a process last saw of the variables that can give a rank. Its children compare theirs. */
struct rank_evidence {
    uint32_t marks[RANK_SOURCES]; /* a hash of each source's value, or 0 if it is not set */
    uint32_t source;              /* the one that gave the rank */
};

/* How a variable of cufault's is put into an environment that the program has made itself. */
enum carrying {
    CARRY_ALWAYS = '=',    /* in place of the program's value */
    CARRY_IF_ABSENT = '?', /* unless the program gives a value */
    CARRY_FIRST = '<',     /* at the start of a list with colons */
    CARRY_LAST = '>',      /* at its end; this follows the CARRY_FIRST entry of the same name */
};

enum {
    MAX_CARRIED_BYTES = 32 << 10
};

enum {
    GENERATIONS = 24,
    REMEMBERED_SPAWNS = 64,
};

/*
 * A process's place in the tree of processes, which does not depend on timing. Each step says that
 * the process or its ancestor was the nth that its starter forked, spawned or became by exec. The
 * steps count from 1, and those that are not used are 0.
 */
struct lineage {
    uint16_t steps[GENERATIONS];
};

/* What a process's children need to find their last step. */
struct offspring {
    _Atomic uint32_t count;
    _Atomic uint32_t spawning; /* The step of a child whose process id is not known yet, or 0. */
    /* Each has a spawned child's step in its upper half, and its process id in the lower. */
    _Atomic uint64_t spawned[REMEMBERED_SPAWNS];
};

/* One program image in one process: exec starts a new entry. */
struct state_process {
    _Atomic uint32_t flags;
    int32_t pid, parent, rank;
    int32_t exit_code, wait_status;
    _Atomic uint32_t site_query; /* what awaits the harness: a journal offset, QUERY_OCCUPY, or 0 */
    _Atomic uint32_t exit_query; /* A set of enum exit_query. It needs no lock. */
    _Atomic uint32_t answer_bits; /* The size of its answer file, or 0 while it has none. */
    _Atomic int64_t device_bytes; /* its part of the run's `other_bytes` */
    uint64_t ended_at;            /* by the clock of `started_at`; 0 until then */
    uint64_t iterations;
    int32_t sticky_status;              /* the sticky status that it was given, or 0 */
    _Atomic uint32_t apis_seen;         /* a bit for each library whose entry points it called */
    _Atomic uint32_t apis_bypassed;     /* those that some of its code calls past the hooks */
    _Atomic uint32_t releases_bypassed; /* those whose handles it may destroy that way */
    _Atomic uint64_t loads_seen;        /* The number of loads at the last look for those two. */
    _Atomic uint64_t sticky_failures; /* The calls that have failed because of the sticky status. */
    _Atomic uint64_t last_sticky_at;  /* The latest of them, by the run's fault clock. */
    struct host_memory host;
    struct rank_evidence rank_evidence;
    struct lineage lineage;
    struct offspring offspring;
    char name[MAX_NAME];  /* of the program file */
    char alias[MAX_NAME]; /* from argv[0], which may be that of a link */
};

/*
 * A pause is a sleep of a second or more after a fault. The limit is a little lower, because a
 * sleep that is given by its end has lost some of its length when it starts.
 */
#define SHORTEST_RETRY_PAUSE (900 * MILLISECOND)
#define LONGEST_RETRY_PAUSES (300 * SECOND) /* The limit for one pause, and for all together. */

struct state_run {
    uint64_t version;
    uint64_t started_at;     /* CLOCK_MONOTONIC, in nanoseconds */
    _Atomic bool is_ready;   /* The server has said that it is ready. */
    _Atomic bool has_called; /* Every call of the driver sets this, and the harness may clear it. */
    _Atomic bool holds_are_over; /* The harness sets this to release every hold. */
    _Atomic uint32_t doorbell;   /* incremented after a query is posted */
    _Atomic uint32_t gaps;
    _Atomic uint64_t lost_cards; /* A bit for each of `cards` that a rule has lost. */
    _Atomic int32_t loss_status; /* What work on them fails with. */
    _Atomic uint32_t process_count;
    _Atomic int32_t init_status; /* of the last cuInit that failed */
    /*
     * The device bytes that were requested, over all cards. The first process to hold any counts
     * them apart from the others, which spares a lone process the locked instructions. Its number
     * counts from 1.
     */
    _Atomic int64_t first_bytes, other_bytes;
    _Atomic uint32_t first_holder;
    _Atomic uint64_t peak_bytes;
    _Atomic uint64_t fault_clock;  /* orders faults across processes */
    _Atomic uint64_t paused_until; /* The end of the latest pause, by the clock of `started_at`. */
    _Atomic uint64_t changed_at[MAX_CHANGES]; /* when each change of the cap comes, or 0 */
    /* What the GPU helper leaves free, or 0 while it holds too little. */
    _Atomic uint64_t cap_occupied;
    _Atomic uint64_t frees_delayed;
    _Atomic uint32_t share_count;
    int32_t harness_pid, command_pid;
    _Atomic int32_t debuggee; /* an enum debugging, or the process that waits for gdb */
    uint32_t exit_queries;    /* Those that the harness wants to be asked. */
    struct undo_state undo;
    struct fork_server_state fork_server;
    struct forked_state fork;
    /* Terminated texts, each an enum carrying and then NAME=value. An empty text ends them. */
    char carried[MAX_CARRIED_BYTES];
    struct card cards[MAX_CARDS];
    struct share shares[MAX_SHARES];
    struct state_plan plan;
    struct rule_tally tallies[MAX_RULES];
    struct state_process processes[]; /* the file grows by one entry at a time */
};

#define STATE_RUN_CAPACITY (sizeof(struct state_run) + MAX_PROCESSES * sizeof(struct state_process))

/* The newest entry for `pid` whose end no parent has seen, or NULL. */
struct state_process *state_find_process(struct state_run *run, int pid);

/* Launchers stop their workers with these, and a closed pipe stops its writer. */
bool is_dismissal(int signal);

/* True if the entry's process exists, and still runs the entry's program. */
bool state_is_running(const struct state_process *process);

/* True also for a process that is only waiting to be reaped. */
bool state_has_died(const struct state_process *process);

/* Raises a peak to `value`, if it is lower. */
void state_raise(_Atomic uint64_t *peak, uint64_t value);

int64_t state_device_bytes(const struct state_run *run);

/*
 * Changes the device memory that a process holds. Only one of its threads may call this at a time.
 */
void state_charge(struct state_run *run, struct state_process *process, int64_t change);

/* Records one way in which a process ended, and takes its memory off the run's total. */
void state_end_process(struct state_run *run, struct state_process *process, enum process_flag how);

/* Records the status that wait() gave for `pid`. */
void state_reap(struct state_run *run, int pid, int wait_status);

/* Removes the folder with all that is in it. */
void state_remove_folder(const char *path);

#endif
