/*
 * The journal: one file for each process that uses CUDA, named by its index in the process table.
 *
 * It is a header followed by records that are appended once and then updated in place. Records
 * refer to earlier ones by their offset in the file; 0 means none. The file grows with distinct
 * sites, not with calls, unless the plan has the operations on streams logged.
 */
#ifndef CUFAULT_COMMON_STATE_JOURNAL_H
#define CUFAULT_COMMON_STATE_JOURNAL_H

#include "common/sizes.h"
#include "common/state/run.h"
#include "common/state/timeline.h"

#define JOURNAL_FILE_FORMAT "%s/journal-%u"

enum {
    JOURNAL_CAPACITY = 128 << 20,
    MAX_FRAMES = 128, /* native ones, and as many again of Python */
};

enum {
    WARM_UP_ITERATIONS = 2
};

struct amount {
    uint64_t count, bytes;
};

static inline struct amount amount_add(struct amount one, struct amount other)
{
    return (struct amount){one.count + other.count, one.bytes + other.bytes};
}

static inline struct amount amount_sub_sat(struct amount whole, struct amount part)
{
    return (struct amount){sub_sat(whole.count, part.count), sub_sat(whole.bytes, part.bytes)};
}

static inline struct amount amount_min(struct amount one, struct amount other)
{
    return (struct amount){min_u64(one.count, other.count), min_u64(one.bytes, other.bytes)};
}

/* What is live as each iteration ends. */
struct growth {
    struct amount warm;  /* after the warm-up */
    struct amount risen; /* after the last rise */
    struct amount last;
    uint64_t rises;      /* the later iterations that ended with more than they began with */
    uint64_t all_failed; /* those in which it could not grow, because every call failed */
    uint64_t last_busy;  /* the last iteration of either sort */
    uint64_t calls, failures;
};

enum memory_type {
    MEMORY_DEVICE,
    MEMORY_PINNED,
    MEMORY_TENSORS, /* They lie inside device memory, and are not added to it. */
    MEMORY_HOST,    /* all that is resident */
    MEMORY_TYPES
};

static inline enum memory_type memory_type_of(enum call_class class)
{
    if (class == CLASS_TENSOR)
        return MEMORY_TENSORS;
    return class == CLASS_PINNED ? MEMORY_PINNED : MEMORY_DEVICE;
}

enum {
    PYTHON_THREADS = 16
};

/* Addresses in the process, with which the harness reads the Python frames of one that hangs. */
struct python_roots {
    uint64_t code_type;
    uint32_t others; /* threads but the first that were ever entered below */
    struct {
        int32_t id; /* the first entry is the first thread's, whatever this says */
        uint64_t state;
    } threads[PYTHON_THREADS];
};

struct address_range {
    uint64_t start, end;
};

enum {
    MAX_THREAD_LOCALS = 32
};

/*
 * Addresses in the process, with which the harness looks for the program's pointers to the objects
 * that it leaves. The members from `exiting_at` on are filled in as the process exits, or for as
 * long as it is stopped at a site whose blocks pile up. Only then is `piled_site` not 0.
 */
struct pointer_roots {
    uint64_t live, ended; /* The heads of the ledger's lists. */
    struct address_range main_frame;
    uint64_t replaces_malloc;

    uint64_t exiting_at;        /* An address on the stack of the thread that exits. */
    struct address_range stack; /* The program's live frames there, below that of `main`. */
    struct address_range main_frame_copy;
    struct address_range python_values;
    struct address_range thread_locals[MAX_THREAD_LOCALS];
    struct address_range key_values; /* A copy of what pthread_getspecific() gives that thread. */
    uint64_t piled_site; /* The offset of that site. `main_frame_copy` then has only registers. */
    uint64_t
        newest; /* The object that was just made there, of which the program knows nothing yet. */
};

/* These are in the order of random_states.py. */
enum {
    GENERATOR_OF_DEVICE,
    RANDOM_GENERATORS = 4
};

struct journal_header {
    uint64_t version;
    _Atomic uint32_t used; /* bytes, header included; moves once a record is complete */
    char device_name[100];
    char python_version[16];
    uint64_t first_active_at,
        last_active_at; /* an allocation; the last may be an iteration's end */
    struct growth totals[MEMORY_TYPES];
    uint64_t peak_tensor_bytes;
    struct python_roots python;
    struct pointer_roots roots;
    uint64_t thread_count;      /* Those that have made a call that a rule could fail. */
    uint64_t most_threads;      /* The most of them that can have been running at one time. */
    uint64_t tensors_are_final; /* Their totals are those from before Python's teardown. */
    uint64_t collected_after;   /* The number of failures at which garbage was collected, or 0. */
    uint64_t random_states[RANDOM_GENERATORS]; /* A Python program's at its exit, or 0. */
    struct timeline timeline;
};

enum record_type {
    RECORD_MODULE = 1,
    RECORD_SITE,
    RECORD_SPAN,
    RECORD_MISUSE,
    RECORD_FUNCTION,
    RECORD_SHORTAGE,
    RECORD_STALE,
    RECORD_REQUEST,
    RECORD_EXIT,
    RECORD_OPERATION,
    RECORD_FAULT,
};

struct record {
    uint32_t type;
    uint32_t size; /* of the whole record, a multiple of 8 */
};

struct module_record {
    struct record record;
    char path[];
};

/* A Python function. */
struct function_record {
    struct record record;
    char text[]; /* its name and its file, each terminated */
};

struct frame_record {
    uint32_t module; /* or, for a Python frame, its function */
    uint32_t unused;
    uint64_t offset; /* of the call instruction, in the module's own addresses; or the line */
};

enum {
    COUNTED_FAILURES = 8 /* The last place of `left_by_failures` also has all later ones. */
};

/* The tensors of one site that were alive when it made its last one. */
struct pile {
    struct amount live;
    uint64_t oldest;          /* The number of those that were made before any call had failed. */
    uint64_t newest;          /* The number of those that were made since the latest failure. */
    uint64_t failures_before; /* The number of calls that had failed by then. */
};

/*
 * What the objects made at one site add up to. What a library allocates under a handle counts at
 * the handle's site, as bytes of device memory, for as long as the handle lives.
 */
struct site_totals {
    struct amount left;          /* not released by the program */
    struct amount after_failure; /* the part of `left` made after an allocation had failed */
    struct amount reclaimed;     /* the part of `left` destroyed with its context */
    uint64_t peak_bytes, peak_at;
    uint64_t trough_bytes, trough_at; /* the least since the peak was first reached */
    uint64_t fall_bytes,
        fall_time;          /* the largest drop from an earlier peak, and how long it took */
    uint64_t holds_tensors; /* It is 1 if a pool has reported a tensor inside one of the blocks. */
    uint64_t idle_bytes;    /* in the reserves of the pools that were last used here */
    uint64_t reclaimed_idle_bytes; /* what the end of a context took of those */
    uint64_t peak_idle_bytes;
    /* For tensors, the number that are left by how many calls had failed when each was made. */
    uint64_t left_by_failures[COUNTED_FAILURES];
    struct pile pile;
};

static inline struct amount totals_live(const struct site_totals *totals)
{
    return (struct amount){totals->left.count - totals->reclaimed.count,
                           totals->left.bytes - totals->reclaimed.bytes};
}

/*
 * Replay plans count calls in groups of sites, because addresses do not survive a rebuild: those
 * with the same functions on the stack, or those with the same source lines too.
 */
enum grouping {
    BY_FUNCTION,
    BY_LINE,
    GROUPING_COUNT
};

/* Kept in the group's first site, its leader. */
struct group_tally {
    uint64_t calls;
    uint32_t last_span;
    int32_t thread; /* the one that made the calls, or SEVERAL_THREADS */
};

enum {
    SEVERAL_THREADS = -1
};

/* Sites with the same key belong together. A key is 0 where a site has no group, or no answer. */
struct site_keys {
    uint64_t groups[GROUPING_COUNT];
    uint64_t source; /* Sites that are the same in source terms count as one. */
};

/* The harness's answer about a new site. */
struct site_answer {
    struct rule_set rules; /* those whose call, origin, stack and process filters match */
    uint64_t salt;         /* makes random faults independent of other sites */
    /* A call that leaves so many live blocks asks for a search for pointers, unless this is 0. */
    uint64_t pile_limit;
    struct site_keys keys;
    /* The process fills these two in, with the first of its sites that had each key. */
    uint32_t leaders[GROUPING_COUNT];
    uint32_t original; /* an earlier site that is the same in source terms, to use instead; or 0 */
    bool is_foreign;   /* the caller is a framework or a library */
    bool is_cache;     /* a framework's, whose pool is on */
    bool is_judged;    /* what it leaves can be a leak */
    char tensor_pool[16]; /* The framework that makes the call to serve a tensor, or empty. */
};

struct site_faults {
    uint64_t count;
    uint64_t first_at, last_at;     /* by the run's fault clock */
    uint64_t first_time, last_time; /* CLOCK_MONOTONIC */
    uint64_t size;                  /* asked for by the first failed call */
    int32_t status;
    uint32_t rule; /* unless it is a refusal */
};

enum refusal_cause {
    REFUSED_BY_CAP,
    REFUSED_BY_PINNED_CAP,
    REFUSED_BY_DELAY,
    REFUSED_BY_SHORTAGE,
    REFUSAL_CAUSES
};

static inline uint64_t refusal_count(const struct site_faults refusals[REFUSAL_CAUSES])
{
    uint64_t count = 0;

    for (int cause = 0; cause < REFUSAL_CAUSES; cause++)
        count += refusals[cause].count;
    return count;
}

/* What became of a site's faults in the library call that they hit. */
struct library_result {
    int32_t status; /* the first failure; 0 if the library absorbed every fault */
    bool known;
    bool by_cudnn_8; /* which has its own numbers */
};

/* For cufault.h. */
struct site_arming {
    uint64_t faults, holds;
    uint64_t rule; /* the serial number of the armed rule that `applies` is about */
    bool applies;
    struct amount checkpoint;
};

/* The sizes of the blocks that a site's calls got. Each is 0 until there is one. */
struct granted_sizes {
    uint64_t smallest, largest;
    uint64_t retried;             /* The first after a call at this site had failed. */
    uint64_t count_after_failure; /* The number of blocks after any call had failed. */
};

/* The first rule that has matched a call at a site, and how many calls it has matched there. */
struct site_matches {
    uint64_t calls;
    uint64_t rule;
    uint64_t after_ready; /* Those of the calls that came after the event `ready`. */
};

/* What an exception held when a retry inside its handler found no room. */
struct exception_hold {
    struct amount direct;   /* The site's tensors that only its finished frames lead to. */
    struct amount indirect; /* Those that no Python object is, if those frames have a graph. */
    uint64_t refused;       /* At the site of that retry, the size that it asked for. */
};

struct site_record {
    struct record record;
    uint16_t call;         /* enum call_id */
    uint16_t class;        /* enum call_class: `pinned` where the call asks for host memory */
    uint16_t library_call; /* the library call in which it is made, or CALL_COUNT */
    uint16_t frame_count;
    char pool[MAX_NAME];          /* For a tensor, the name of its pool. Otherwise it is empty. */
    char supplied_pool[MAX_NAME]; /* A pool of the program's that has grown by this call, or empty.
                                   */
    uint64_t calls;
    uint64_t eligible_calls;                     /* the calls that a rule could have failed */
    uint64_t real_failures;                      /* the driver or the library itself made nothing */
    struct site_faults faults;                   /* by rules */
    struct site_faults refusals[REFUSAL_CAUSES]; /* for lack of room */
    struct site_faults holds;                    /* These are a rule's delays. */
    struct site_matches matches;
    struct site_arming arming;
    struct library_result library_result;
    struct amount kept; /* by a library, of what it allocated in calls here that failed */
    struct site_totals totals;
    struct granted_sizes sizes;
    struct exception_hold exception_hold;
    struct growth growth;
    bool is_piling;           /* Its answer has a `pile_limit`, and it has made an object. */
    uint64_t searched_serial; /* The ledger's serial number at the search of its pile, or 0. */
    uint64_t identity; /* A hash of the call and the frames, which is the same in every process. */
    struct site_answer answer;
    uint64_t seal; /* It is 0 until the answer is complete, and then site_seal(). */
    struct group_tally groups[GROUPING_COUNT];
    struct frame_record frames[]; /* innermost first */
};

/* Calls of one group that were failed in a row. */
struct span_record {
    struct record record;
    uint32_t leader;
    uint32_t grouping;
    int32_t status;
    uint32_t rule;
    uint64_t at; /* of the first, by the run's fault clock */
    struct span span;
};

/* A refusal at which the harness looks at who holds the memory. */
struct shortage_record {
    struct record record;
    uint32_t site;
    int32_t card;
    uint64_t at;   /* by the run's fault clock */
    uint64_t size; /* as requested */
    uint64_t need; /* as charged */
    uint64_t room;
};

enum operation_flag {
    OPERATION_IS_HOLD = 1 << 0,     /* It is a rule's delay, before the call that it names. */
    OPERATION_ON_LEGACY = 1 << 1,   /* Its stream is the legacy default stream of a context. */
    OPERATION_ON_BLOCKING = 1 << 2, /* Its stream and that one wait for each other. */
    OPERATION_TOUCHES_HOST =
        1 << 3,                     /* It uses memory, or runs code, that the host can reach too. */
    OPERATION_BLOCKS_HOST = 1 << 4, /* It is work that has ended when its call returns. */
    OPERATION_IS_ARMED = 1 << 5,    /* It is a hold that the program has armed itself. */
    OPERATION_CUT_WAITS = 1 << 6, /* It is a hold that left a call no time to wait for its work. */
};

enum {
    OPERATION_BLOCKS = 6
};

/* A call with a role in the order of the work on streams, or a hold. */
struct operation_record {
    struct record record;
    uint32_t site; /* It may be 0. */
    uint16_t call;
    uint16_t flags;
    int32_t thread, status;
    uint64_t context, stream, event;
    /* These are by CLOCK_MONOTONIC. The end is 0 until the call has returned or the hold is over.
     */
    uint64_t begun_at, ended_at;
    uint64_t repeats;    /* So many more polls in a row have had the same answer. */
    uint64_t reached_at; /* The time at which its stream came to a hold, or 0. */
    uint64_t armed_nth;  /* Its number among the calls that the armed rule has counted, or 0. */
    uint64_t blocks[OPERATION_BLOCKS]; /* The starts of blocks that it uses, and then zeros. */
};

/* A call that cufault has failed. Only a plan that has the operations logged gets these. */
struct fault_record {
    struct record record;
    uint32_t site;
    int32_t thread, status;
    uint32_t unused;
    uint64_t at; /* CLOCK_MONOTONIC */
    uint64_t size;
};

/* The call in the frame of `main` that has led to exit(). It may be in an inlined function. */
struct exit_record {
    struct record record;
    struct frame_record caller;
    uint64_t is_direct; /* It was the call of exit() itself. */
};

enum request_type {
    REQUEST_RULE,  /* compile the rule in `text`; if that is refused, `text` says why */
    REQUEST_MATCH, /* granted if the rule in `text` applies to the site */
    REQUEST_PLACE, /* put the site's call and place into `text`, each terminated */

    /* These are about the log in `operations`. harness/state/armed_log.h describes the answers. */
    REQUEST_EXPOSED, /* list the calls that are worth a hold, after the one in `text` */
    REQUEST_RACE,    /* describe the race at the hold, which has the symptom in `text` */
    REQUEST_SHARED,  /* list the addresses that held work shares with work that overtook it */
};

enum {
    MAX_ARMED_SPANS = 64,
    MAX_REQUEST_TEXT = 4096,
};

/* What cufault.h cannot do without the harness. A process has one, and uses it again and again. */
struct request_record {
    struct record record;
    uint32_t type;
    uint32_t site;
    bool granted;
    struct state_rule rule;
    struct span spans[MAX_ARMED_SPANS];
    struct call_set calls;
    struct span operations; /* These count the journal's operations from 1. */
    char text[MAX_REQUEST_TEXT];
};

enum misuse_type {
    MISUSE_NONE,
    MISUSE_DOUBLE_FREE,
    MISUSE_INTERIOR_FREE,
    MISUSE_MISMATCHED_FREE,
    MISUSE_UNKNOWN_FREE,
    MISUSE_DOUBLE_REGISTRATION,
    MISUSE_USE_AFTER_FREE,
    MISUSE_USE_AFTER_FAILURE,
    MISUSE_COUNT
};

struct misuse_record {
    struct record record;
    uint32_t type;
    uint32_t site;     /* of the offending call */
    uint32_t made_at;  /* where the object was made, or failed to be */
    uint32_t freed_at; /* where it was first released */
    uint64_t bytes;
    uint64_t count; /* 0 if the driver accepted every such call after all */
};

enum stale_flag {
    STALE_ADAPTED =
        1 << 0, /* the next call was for the same variable, and asked less or had room made */
    STALE_LAUNCHED = 1 << 1, /* a kernel was launched since, and may have got the blame */
};

/* The program read the runtime's last error, and got the status of an earlier failure. */
struct stale_record {
    struct record record;
    uint32_t site; /* of the read */
    uint32_t failed_at;
    uint32_t next_at; /* the first call of its sort to succeed after the failure, or 0 */
    uint32_t flags;
    uint64_t count;
    uint64_t at; /* of the last read, by the run's fault clock */
    int32_t status;
    uint32_t unused;
};

#endif
