/* What happened in one run of the command: the evidence that a verdict is drawn from. */
#ifndef CUFAULT_HARNESS_VERDICT_RUN_H
#define CUFAULT_HARNESS_VERDICT_RUN_H

#include "common/state/journal.h"
#include "harness/results/tokens.h"
#include "harness/symbols/stack.h"

/* A group is the sites that one rule of a replay plan names together. Only its leader has this. */
struct site_group {
    struct group_tally tally;
    LIST(struct span_record) spans;
};

/* What the program still pointed to, of the objects that a site has left. */
struct pointers {
    struct amount held;
    struct amount from_main; /* The part of `held` to which only the frame of `main` leads. */
    uint64_t recoveries; /* The number of failures that one of these objects came right after. */
};

/* What a search saw while the site's objects were still piling up. */
struct pile_search {
    bool is_conclusive; /* It took place, and could read all that may hold a pointer. */
    number_list lost;   /* The serial numbers of the live objects that nothing pointed to. */
};

struct site {
    uint32_t offset; /* The offset of its record in the journal. */
    enum call_id call;
    enum call_class class;
    enum call_id library_call; /* The hooked library call around it, or CALL_COUNT. */
    struct stack stack;
    const char *key; /* This spares site_key() its work, unless it is NULL. */
    uint64_t calls, eligible_calls, real_failures;
    uint64_t armed_faults; /* The faults that the program armed through cufault.h. */
    uint64_t armed_holds;
    struct site_faults faults, refusals[REFUSAL_CAUSES];
    struct site_faults holds;
    struct site_matches matches;
    struct library_result library_result;
    struct amount kept;
    struct site_totals totals;
    struct pointers pointers;
    struct pile_search pile_search;
    number_list used_later; /* The serial numbers of the blocks that were used after that search. */
    struct granted_sizes sizes;
    struct exception_hold exception_hold;
    struct growth growth;
    const struct site *leaders[GROUPING_COUNT]; /* They are NULL in a run with no rules. */
    struct site_group groups[GROUPING_COUNT];
};

typedef LIST(const struct site *) site_list;

struct misuse {
    enum misuse_type type;
    const struct site *site;
    const struct site *made_at, *freed_at; /* Either may be NULL. */
    uint64_t bytes, count;
};

/* A read of the last error that gave an earlier failure. stale_record describes the members. */
struct stale_read {
    const struct site *site, *failed_at;
    const struct site *next_at; /* It may be NULL. */
    unsigned flags;
    int status;
    uint64_t count, at;
};

struct operation {
    struct operation_record log;
    const struct site *site; /* It may be NULL. */
};

typedef LIST(struct operation) operation_list;

struct logged_fault {
    struct fault_record log;
    const struct site *site;
};

enum ending_type {
    ENDED_BY_EXIT,
    ENDED_BY_SIGNAL,
    ENDED_BY_EXEC,
    ENDED_BY_HARNESS, /* It was still running when the run was over. */
    ENDED_ON_REQUEST, /* The signal that stops a server ended it, or a kill after that. */
    ENDED_UNSEEN,     /* Neither it nor a parent recorded an end, so it did not exit. */
};

struct ending {
    enum ending_type type;
    int code; /* The exit code or the signal. */
};

/* Where a thread was when its run was given up as a hang. */
struct wait {
    struct stack stack;
    const char *call; /* The function that the thread was in, or NULL. */
    bool is_first_thread, is_busy;
    frame_list loop; /* The calls to which it kept coming back, if that was looked at. */
};

/* The signal of a crash or an abort, and where the process was when it came. */
struct crash {
    int signal; /* It is 0 if none was seen. */
    struct stack stack;
    bool is_corruption; /* The C library aborted, because it found its heap or a stack damaged. */
    bool is_uncaught;   /* No handler on the whole stack took a C++ exception. */
};

struct process {
    const char *name, *alias;
    uint32_t index; /* Its index in the run state. */
    int rank;
    struct lineage lineage;
    unsigned ordinal;   /* Its place among those of the same name and rank, from 1. */
    bool has_namesakes; /* Its name alone does not identify it. */
    bool used_cuda;
    bool main_returned; /* This is also true if `main` called exit(), itself or by a helper. */
    uint64_t thread_count, most_threads; /* These come from its journal. */
    bool has_signalled;                  /* It has sent a signal to another process. */
    bool has_held_a_signal;              /* That signal had to wait for the job's reprieve. */
    bool was_killed_by_a_peer;           /* Another process of the run has sent it SIGKILL. */
    bool has_met_an_alarm;               /* It ended right after the only SIGALRM that it got. */
    int pointer_search_refusal; /* An errno, if its memory could not be searched for pointers. */
    struct crash crash;
    bool saw_a_limit;                          /* It was told of less memory than the card has. */
    const char *python_version;                /* It is NULL if no interpreter was found. */
    uint64_t random_states[RANDOM_GENERATORS]; /* These come from its journal. */
    bool tensors_are_final;   /* Its tensors were counted before the interpreter's teardown. */
    uint64_t collected_after; /* The number of failures at which garbage was collected, or 0. */
    bool was_asked_to_stop;
    struct ending ending;
    uint64_t ended_at; /* A time by CLOCK_MONOTONIC, or 0 if nobody saw the end. */
    LIST(struct wait) waits;
    site_list sites;
    operation_list operations; /* They are in the order in which their calls began. */
    LIST(struct logged_fault) logged_faults;
    LIST(struct misuse) misuses;
    LIST(struct stale_read) stale_reads;
    unsigned apis_seen, apis_bypassed, releases_bypassed; /* Each has a bit for an API. */
    int sticky_status;                                    /* The sticky error that it met, or 0. */
    uint64_t sticky_failures, last_sticky_at;             /* state_process describes these. */
    bool outlived_sticky_error;

    uint64_t iterations;
    struct growth totals[MEMORY_TYPES];
    uint64_t peak_tensor_bytes;
    struct host_memory host;
    uint64_t first_active_at, last_active_at;
};

enum holder_type {
    HOLDER_LIVE,
    HOLDER_CACHE,
    HOLDER_IDLE, /* The reserve of a stream-ordered pool. */
    HOLDER_LIBRARY,
    HOLDER_CONTEXT,
    HOLDER_GRAPHS,
    HOLDER_DELAYED,
    HOLDER_MANAGED,
    HOLDER_ROUNDING,
    HOLDER_TENSORS,
};

/* One holder of a card's memory, and how much it holds. */
struct memory_holder {
    enum holder_type type;
    uint32_t process;          /* The index of the process. */
    const char *owner;         /* The name of the cache or the library, or NULL. */
    const struct stack *stack; /* It may be NULL. */
    uint64_t bytes;
    bool is_idle;       /* It is a cache whose tensors are seen, and this is only the rest of it. */
    bool holds_tensors; /* This is as in the totals of its sites. */
};

typedef LIST(struct memory_holder) holder_list;

/* The first refusal at a site, and who held the card's memory at that moment. */
struct shortage {
    uint32_t process; /* The index of the process. */
    const struct site *site;
    uint64_t at, size, need, room; /* shortage_record describes these. */
    uint64_t cap;                  /* It is 0 if there was none. */
    holder_list holders;           /* The largest comes first. */
};

struct output {
    char *text; /* It is terminated, and has '?' for each null byte. */
    size_t size;
    bool truncated;
    /* If `text` is truncated, this is all of it. Its data is NULL if that is too long to keep. */
    struct bytes whole;
    const char *log; /* The path of its log. */
};

/* The state of one of `expect.same_files` after the run. */
struct file_state {
    bool exists, written;
    uint64_t size, hash;
};

/* A file that a run has made, changed or removed, as the run left it. */
struct written_file {
    const char *path; /* It is relative if the file lies in the working folder. */
    bool exists;
    uint64_t size, hash;   /* If the run only appended, these describe what it added. */
    struct bytes contents; /* That same part. Its data is NULL if it is too long to keep. */
};

/* rule_tally describes the members. */
struct rule_counts {
    uint64_t matched, shadowed, fired;
    enum call_filter last_filter;
    uint64_t after_events, largest, smallest, devices;
};

#define SERVER_ADVICE                                                                             \
    "give --ready with a pattern for the line that it prints once it is ready, and --drive with " \
    "a client's command"

enum health_status {
    HEALTH_UNCHECKED,
    HEALTH_STARTING,     /* The check has yet to pass. */
    HEALTH_NEVER_PASSED, /* It did not pass, although there had been no fault. */
    HEALTH_FAILED_EARLY, /* It did not pass, after a fault during the start. */
    HEALTH_PASSED,       /* It has passed, and no fault has stopped the server's work. */
    HEALTH_WATCHED,      /* A fault has stopped the work. The rest say what came of that. */
    HEALTH_WORKED,
    HEALTH_EXITED,
    HEALTH_FAILED,
    HEALTH_REFUSED, /* A new fault has failed the repeated drive. */
    HEALTH_FALSE,   /* The time is up, the drive still fails, and the check still passes. */
};

struct health_record {
    enum health_status status;
    uint64_t time;    /* How long the check took to pass, or the watch to end if there was one. */
    uint64_t repeats; /* The checks and drives that the watch has started. */
    const char *failure; /* How the check ended, if it failed. */
};

/* What became of a command that is a server. */
struct served {
    bool is_server, was_ready, was_driven;
    bool was_silent;  /* It kept the drive waiting until that timed out. */
    bool was_stalled; /* It has a health check, and a rule has held its work for ever. */
    bool was_asked_to_stop, was_forced;
    uint64_t drive_duration;
    uint64_t open_sockets; /* They are counted once it has settled after the drive. */
    struct ending ending;
    struct health_record health;
};

struct cap_step {
    uint64_t at, cap;
};

struct run {
    struct ending ending; /* How the command ended, or a server's drive if that came to its end. */
    struct served server;
    uint64_t started_at;             /* A time by CLOCK_MONOTONIC. */
    const struct timeline *timeline; /* It adds up all processes. */
    LIST(struct cap_step) caps;      /* The caps that each device had in turn. */
    int tracing_refusal; /* An errno, if ptrace could not look into a hang or a crash. */
    bool timed_out;
    bool awaits_clients; /* It is a baseline that was last seen idle, with a listening socket. */
    bool cut_short;      /* It was timed out early, because it kept failing calls or was idle. */
    /*
     * The fault clock as it was a quarter to half of the way to the timeout. A site that failed a
     * call after that may be in a retry loop.
     */
    uint64_t late_faults_from;
    bool forked;
    uint64_t timeout, duration; /* Both are in nanoseconds. */
    uint64_t waited; /* The part of the duration in which a process waited for the harness. */
    LIST(struct process) processes;
    struct output out, err;
    LIST(struct file_state) files;
    LIST(struct written_file) written; /* They are in the order of their paths. */
    const char *unfollowed; /* Why `written` lacks a file that the run changed, or NULL. */
    LIST(struct rule_counts) rules;
    uint64_t peak_bytes; /* The peak of the requested sizes, over all devices. */
    /* These are counted as a cap counts, the first on the fullest device. */
    uint64_t charged_peak, pinned_peak;
    LIST(struct shortage) shortages; /* The earliest comes first. */
    uint64_t changes_made;           /* It has a bit for each change of the cap that came. */
    uint64_t frees_delayed;
    LIST(uint64_t) cards;   /* The ids of the cards that it took memory on. */
    bool used_unknown_card; /* It used a card that the GPU helper had not measured. */
    bool context_is_estimate;
    bool was_crowded; /* Other users kept the GPU helper from leaving exactly the cap free. */
    bool used_nvml, lost_a_device;
    const char *device; /* It is NULL if none was used. */
    unsigned gaps;      /* It has the bits of enum gap. */
    int init_status;
    bool input_lost;         /* Standard input was too long to repeat. */
    text_list unimplemented; /* The calls that it made and the simulated device lacks. */
};

typedef LIST(const struct run *) run_list;

/* Counts the calls that were failed or delayed: by rules, for lack of room, and through cufault.h.
 */
uint64_t run_faults_fired(const struct run *run);
uint64_t run_armed_faults(const struct run *run);
uint64_t run_refusals(const struct run *run);

/* True if a process went on to take memory of a class of which a rule had failed one of its calls.
 */
bool run_asked_again(const struct run *run);

bool run_met_sticky_error(const struct run *run);

bool run_held_a_signal(const struct run *run);

size_t run_cuda_processes(const struct run *run);

/* Returns NULL if no listed process has this index. */
const struct process *run_process(const struct run *run, uint32_t index);

/*
 * Returns the site of the latest fault in `process`, or with NULL in the whole run. It may be NULL.
 */
const struct site *run_last_fault(const struct run *run, const struct process *process);

/*
 * Returns the first site of a retry loop that never ended, or NULL. That is a loop that was still
 * failing calls when the run timed out, or when its process was stopped.
 */
const struct site *run_looping_site(const struct run *run);

/* True if a signal that a time limit might send has ended the process. */
bool process_was_stopped(const struct process *process);

/* The site at which such a process was still failing calls when it was stopped, or NULL. */
const struct site *process_looping_site(const struct process *process);

/* Returns the latest site at which the process failed again and again, at any time, or NULL. */
const struct site *process_retried_site(const struct process *process);

/*
 * Gives the earliest `first_time`, and the highest `last_at`, `last_time` and `size`, of its faults
 * and refusals. Each is 0 for NULL.
 */
struct site_faults site_extremes(const struct site *site);

/* Counts the calls that were failed by rules or for lack of room. */
uint64_t site_failures(const struct site *site);

/* True if some process called one of the library's hooked entry points. */
bool run_saw_api(const struct run *run, enum api api);

/* False if the process may have released the site's objects unseen. */
bool process_shows_releases(const struct process *process, const struct site *site);

/* True if the process has asked this pool for a tensor that a rule could have failed. */
bool process_shows_tensors(const struct process *process, const struct cache *cache);

/* "app" or "app#2", as a rule's `process` takes it. */
const char *process_name(const struct process *process);

/* "app", "app#2" or "app (rank 1)" */
const char *process_label(const struct process *process);

/* "exit 1", "SIGSEGV" */
const char *ending_text(struct ending ending);

/* Returns the whole output. Its data is NULL if that was too long to keep. */
struct bytes output_bytes(const struct output *output);

/* Returns NULL if the run did not touch that file. */
const struct written_file *run_written_file(const struct run *run, const char *path);

/* Returns a copy of the last lines, of at most 2 KiB. */
const char *output_tail(const struct output *output);

bool site_makes_objects(const struct site *site);

const char *site_call_name(const struct site *site);

/* Returns a key that is the same for the same call on the same source lines, in any run. */
const char *site_key(const struct site *site);
const char *site_key_of(enum call_id call, enum call_class class, const struct stack *stack);

/* True if what the site leaves is the program's own, and so can be a leak. */
bool site_is_judged(const struct site *site);

/* The number of the process's iterations that came after the warm-up. */
uint64_t judged_iterations(const struct process *process);

/* The average growth over those iterations, or 0 if there were none. */
int64_t bytes_per_iteration(const struct process *process, const struct growth *growth);

/* A site at which at least one call was failed. */
struct fault {
    const struct process *process;
    const struct site *site;
    /* It points to the site's `faults`, or to one of its `refusals`. */
    const struct site_faults *fired;
};

typedef LIST(struct fault) fault_list;

/* Returns the faults in the order in which they began. */
fault_list run_faults(const struct run *run);

/* Returns the sites at which a rule has delayed a call, in the same way. These are no failures. */
fault_list run_holds(const struct run *run);

bool fault_is_refusal(const struct fault *fault);

/* Words a call that makes this kind of object: "cudaMalloc(64 MiB)", "the context for cudaFree". */
const char *call_text(enum object_kind kind, const char *name, uint64_t size);

#endif
