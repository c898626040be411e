/* What happened in one run of the command: the evidence that a verdict is drawn from. */
#ifndef CUFAULT_HARNESS_VERDICT_RUN_H
#define CUFAULT_HARNESS_VERDICT_RUN_H

#include "common/state/journal.h"
#include "harness/results/tokens.h"
#include "harness/symbols/stack.h"

/* The sites that a replay rule names together. Only a group's leader has it filled in. */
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

struct site {
    uint32_t offset; /* Of its record in the journal. */
    enum call_id call;
    enum call_class class;
    enum call_id enclosing; /* as in its record */
    struct stack stack;
    uint64_t calls, chances, real_failures;
    uint64_t armed_faults; /* through cufault.h */
    struct site_faults faults, refusals[REFUSAL_CAUSES];
    struct surfacing surfacing;
    struct amount kept;
    struct account account;
    struct pointers pointers;
    struct granted_sizes sizes;
    struct growth growth;
    const struct site *leaders[GROUPING_COUNT]; /* NULL in a run with no rules */
    struct site_group groups[GROUPING_COUNT];
};

typedef LIST(const struct site *) site_list;

struct misuse {
    enum misuse_type type;
    const struct site *site;
    const struct site *made_at, *freed_at; /* either may be NULL */
    uint64_t bytes, count;
};

/* As in a stale_record. */
struct stale_read {
    const struct site *site, *failed_at;
    const struct site *next_at; /* may be NULL */
    unsigned flags;
    int status;
    uint64_t count, at;
};

enum ending_type {
    ENDED_BY_EXIT,
    ENDED_BY_SIGNAL,
    ENDED_BY_EXEC,
    ENDED_BY_HARNESS, /* it was still running when the run was over */
    ENDED_ON_REQUEST, /* of the signal that stops a server, or by force after that */
    ENDED_UNSEEN,     /* neither it nor a parent recorded an end, so it did not exit */
};

struct ending {
    enum ending_type type;
    int code; /* the exit code or the signal */
};

/* Where a thread was when its run was given up as a hang. */
struct wait {
    struct stack stack;
    const char *call; /* that it was in; may be NULL */
    bool is_first_thread, is_busy;
};

/* The signal of a crash or an abort, and where the process was when it came. */
struct crash {
    int signal; /* 0 if none was seen. */
    struct stack stack;
};

struct process {
    const char *name, *alias;
    uint32_t index; /* in the run state */
    int rank;
    unsigned ordinal;   /* among those of the same name and rank, from 1 */
    bool has_namesakes; /* so that the name alone does not identify it */
    bool used_cuda;
    bool main_returned;                  /* Or it exited, itself or by a helper. */
    uint64_t thread_count, most_threads; /* As in its journal. */
    bool has_signalled;                  /* It has sent a signal to another process. */
    bool was_killed_by_a_peer;           /* Another process of the run has sent it SIGKILL. */
    bool has_met_an_alarm;               /* It ended right after the only SIGALRM that it got. */
    int census_refusal; /* An errno, if its memory could not be searched for pointers. */
    struct crash crash;
    bool saw_a_limit;           /* it was told of less memory than the card has */
    const char *python_version; /* NULL if no interpreter was found */
    bool was_asked_to_stop;
    struct ending ending;
    uint64_t ended_at; /* CLOCK_MONOTONIC; 0 if nobody saw it */
    LIST(struct wait) waits;
    site_list sites;
    LIST(struct misuse) misuses;
    LIST(struct stale_read) stale_reads;
    unsigned apis_seen, apis_bypassed, releases_bypassed; /* as in the run state */
    int poison;                                           /* a sticky status, or 0 */
    uint64_t poisoned_calls;
    bool outlived_poison;

    uint64_t iterations;
    struct growth totals[MEMORY_TYPES];
    struct host_memory host;
    uint64_t first_active_at, last_active_at;
};

enum portion_type {
    PORTION_LIVE,
    PORTION_CACHE,
    PORTION_IDLE, /* the reserve of a stream-ordered pool */
    PORTION_LIBRARY,
    PORTION_CONTEXT,
    PORTION_GRAPHS,
    PORTION_DELAYED,
    PORTION_MANAGED,
    PORTION_ROUNDING,
};

/* Some of the memory that is taken. */
struct portion {
    enum portion_type type;
    uint32_t process;          /* its index */
    const char *owner;         /* the cache or the library, or NULL */
    const struct stack *stack; /* may be NULL */
    uint64_t bytes;
};

typedef LIST(struct portion) portion_list;

/* The first refusal at a site, and who held the card's memory at that moment. */
struct shortage {
    uint32_t process; /* its index */
    const struct site *site;
    uint64_t at, size, need, room; /* as in a shortage_record */
    uint64_t cap;                  /* 0 for none */
    portion_list portions;         /* largest first */
};

struct output {
    char *text; /* terminated; null bytes read as '?' */
    size_t size;
    bool truncated;
    struct bytes
        whole;       /* All of an output that is truncated. Its data is NULL if it is too long. */
    const char *log; /* a path */
};

/* One of `expect.same_files`, after the run. */
struct file_state {
    bool exists, written;
    uint64_t size, hash;
};

/* A file that a run has made, changed or removed, as the run left it. */
struct written_file {
    const char *path; /* From the working folder if it lies there, and otherwise absolute. */
    bool exists;
    uint64_t size, hash;   /* Of what the run added, for a file that it only appended to. */
    struct bytes contents; /* The same part. Its data is NULL if it is too long to keep. */
};

struct rule_counts {
    uint64_t matched, shadowed, fired;
};

/* What became of a command that is a server. */
struct served {
    bool is_server, was_ready, was_driven;
    bool was_silent; /* for longer than the drive would wait */
    bool was_asked_to_stop, was_forced;
    uint64_t drive_duration;
    uint64_t open_sockets; /* Once it had settled after the drive. */
    struct ending ending;
};

struct cap_step {
    uint64_t at, cap;
};

struct run {
    struct ending
        ending; /* of the command itself, or of a server's `drive` if that came to its end */
    struct served server;
    uint64_t started_at;             /* CLOCK_MONOTONIC */
    const struct timeline *timeline; /* of all processes together */
    LIST(struct cap_step) caps;      /* of each device, earliest first */
    int tracing_refusal;             /* an errno, if a hang or a crash could not be looked into */
    bool timed_out;
    bool cut_short;            /* it counts as timed out early, because it kept failing calls */
    uint64_t late_faults_from; /* the fault clock a quarter to half of the way to the timeout */
    bool forked;
    uint64_t timeout, duration; /* nanoseconds */
    uint64_t waited;            /* the part of that in which a process waited for the harness */
    LIST(struct process) processes;
    struct output out, err;
    LIST(struct file_state) files;
    LIST(struct written_file) written; /* In the order of their paths. */
    const char *unfollowed; /* Why some file that it changed is missing there, or NULL. */
    LIST(struct rule_counts) rules;
    uint64_t peak_bytes;                /* as requested, over all devices */
    uint64_t charged_peak, pinned_peak; /* as a cap counts; the first on the fullest device */
    LIST(struct shortage) shortages;    /* earliest first */
    uint64_t changes_made;              /* a bit for each change of the cap */
    uint64_t frees_delayed;
    LIST(uint64_t) cards;   /* the ids of those that it took memory on */
    bool used_unknown_card; /* one that the tenant did not measure */
    bool context_is_estimate;
    bool was_crowded; /* other users kept the tenant from leaving exactly the cap */
    bool used_nvml;
    const char *device; /* NULL if none was used */
    unsigned gaps;      /* enum gap */
    int init_status;
    bool input_lost;         /* standard input was too long to repeat */
    text_list unimplemented; /* calls that the simulated device lacks */
};

typedef LIST(const struct run *) run_list;

/* By rules, by refusals for lack of room, and through cufault.h. */
uint64_t run_faults_fired(const struct run *run);
uint64_t run_armed_faults(const struct run *run);
uint64_t run_refusals(const struct run *run);

size_t run_cuda_processes(const struct run *run);

/* NULL if the index is not that of a listed process. */
const struct process *run_process(const struct run *run, uint32_t index);

/* The site of the latest fault in `process`, or in the whole run if that is NULL. May be NULL. */
const struct site *run_last_fault(const struct run *run, const struct process *process);

/*
 * In a run that timed out while it kept failing calls, or in which a process was stopped while it
 * did, the first site of that loop. Or NULL.
 */
const struct site *run_looping_site(const struct run *run);

/* True if a signal that a time limit might send has ended the process. */
bool process_was_stopped(const struct process *process);

/* The site at which such a process was still failing calls when it was stopped, or NULL. */
const struct site *process_looping_site(const struct process *process);

/* When a call last failed there, by CLOCK_MONOTONIC. 0 if none did, or for NULL. */
uint64_t site_last_failure_time(const struct site *site);

/* By rules and by refusals. */
uint64_t site_failures(const struct site *site);

/* When a call last failed there, by the run's fault clock. 0 if none did, or for NULL. */
uint64_t site_last_failed_at(const struct site *site);

/* True if some process called one of the library's hooked entry points. */
bool run_saw_api(const struct run *run, enum api api);

/* False if the process may have released the site's objects unseen. */
bool process_shows_releases(const struct process *process, const struct site *site);

/* "app" or "app#2", as a rule's `process` takes it. */
const char *process_name(const struct process *process);

/* "app", "app#2" or "app (rank 1)" */
const char *process_label(const struct process *process);

/* Launchers stop their workers with these, and a closed pipe stops its writer. */
bool is_dismissal(int signal);

/* "exit 1", "SIGSEGV" */
const char *ending_text(struct ending ending);

/* All of it, if that was kept. */
struct bytes output_bytes(const struct output *output);

/* NULL if the run did not touch that file. */
const struct written_file *run_written_file(const struct run *run, const char *path);

/* A copy of its last lines, of at most 2 KiB. */
const char *output_tail(const struct output *output);

bool site_makes_objects(const struct site *site);

const char *site_call_name(const struct site *site);

/* The same for the same call on the same source lines, in any run. */
const char *site_key(const struct site *site);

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
    const struct site_faults *fired; /* its faults or its refusals */
};

typedef LIST(struct fault) fault_list;

fault_list run_faults(const struct run *run);

bool fault_is_refusal(const struct fault *fault);

/* "rule", or the plan's key behind a refusal. */
const char *fault_cause(const struct fault *fault);

/* NULL if the records are damaged. */
const struct status *fault_status(const struct fault *fault);

/* What the library call around the fault returned: NULL for success, or for an unlisted status. */
const struct status *fault_surfaced_as(const struct fault *fault);

/* True if the fault hit inside a hooked library call, which then returned. */
bool fault_surfaced(const struct fault *fault);

/* Words a call that makes this kind of object: "cudaMalloc(64 MiB)", "the context for cudaFree". */
const char *call_text(enum object_kind kind, const char *name, uint64_t size);

#endif
