/* What happened in one run of the command: the evidence that a verdict is drawn from. */
#ifndef CUFAULT_HARNESS_VERDICT_RUN_H
#define CUFAULT_HARNESS_VERDICT_RUN_H

#include "common/state/journal.h"
#include "harness/symbols/stack.h"

/* The sites that a replay rule names together. Only a group's leader has it filled in. */
struct group {
    struct group_tally tally;
    LIST(struct span_record) spans;
};

struct site {
    enum call_id call;
    enum call_class class;
    struct stack stack;
    uint64_t calls, real_failures;
    struct site_faults faults;
    struct account account;
    const struct site *leaders[GROUPING_COUNT]; /* NULL in a run with no rules */
    struct group groups[GROUPING_COUNT];
};

typedef LIST(const struct site *) site_list;

struct misuse {
    enum misuse_type type;
    const struct site *site;
    const struct site *made_at, *freed_at; /* either may be NULL */
    uint64_t bytes, count;
};

enum ending_type {
    ENDED_BY_EXIT,
    ENDED_BY_SIGNAL,
    ENDED_BY_EXEC,
    ENDED_BY_HARNESS, /* it was still running when the run was over */
    ENDED_UNSEEN,     /* neither it nor a parent recorded an end, so it did not exit */
};

struct ending {
    enum ending_type type;
    int code; /* the exit code or the signal */
};

struct process {
    const char *name;
    int rank;
    unsigned ordinal;   /* among those of the same name and rank, from 1 */
    bool has_namesakes; /* so that the name alone does not identify it */
    bool used_cuda, main_returned;
    const char *python_version; /* NULL if no interpreter was found */
    struct ending ending;
    site_list sites;
    LIST(struct misuse) misuses;
};

struct output {
    char *text; /* terminated; null bytes read as '?' */
    size_t size;
    bool truncated;
    const char *log; /* a path */
};

/* One of `expect.same_files`, after the run. */
struct file_state {
    bool exists, written;
    uint64_t size, hash;
};

struct rule_counts {
    uint64_t matched, shadowed, fired;
};

struct run {
    struct ending ending; /* of the command itself */
    bool timed_out;
    uint64_t timeout, duration; /* nanoseconds */
    LIST(struct process) processes;
    struct output out, err;
    LIST(struct file_state) files;
    LIST(struct rule_counts) rules;
    uint64_t peak_bytes;
    const char *device; /* NULL if none was used */
    unsigned gaps;      /* enum gap */
    int init_status;
    bool input_lost;         /* standard input was too long to repeat */
    text_list unimplemented; /* calls that the simulated device lacks */
};

uint64_t run_faults_fired(const struct run *run);
size_t run_cuda_processes(const struct run *run);

/* The site of the latest fault in `process`, or in the whole run if that is NULL. May be NULL. */
const struct site *run_last_fault(const struct run *run, const struct process *process);

/* "app" or "app#2", as a rule's `process` takes it. */
const char *process_name(const struct process *process);

/* "app", "app#2" or "app (rank 1)" */
const char *process_label(const struct process *process);

/* "exit 1", "SIGSEGV" */
const char *ending_text(struct ending ending);

/* The name that the program called: the runtime function if there was one. */
const char *site_call_name(const struct site *site);

/* The same for the same call on the same source lines, in any run. */
const char *site_key(const struct site *site);

#endif
