/* What a run is judged on, and what the judgement says. */
#ifndef CUFAULT_HARNESS_VERDICT_VERDICT_H
#define CUFAULT_HARNESS_VERDICT_VERDICT_H

#include "harness/plan/plan.h"
#include "harness/util/table.h"
#include "harness/verdict/run.h"

enum campaign_type {
    CAMPAIGN_SINGLE,
    CAMPAIGN_SQUEEZE,   /* Its cap is one of many, and may be far too small. */
    CAMPAIGN_MULTI_RUN, /* A sweep or a stress judges over all runs whether enough has fired. */
};

struct evidence {
    const struct plan *plan;
    const struct run *baseline; /* It is NULL with --no-baseline. */
    const struct run *run;      /* It is NULL if the baseline was of no use. */
    enum campaign_type campaign;
    run_list repeats;        /* Further runs with no fault, which show what varies by itself. */
    const struct run *peer;  /* A run that adapted as this one did before, or NULL. */
    bool control_has_failed; /* The program does not bear the same delays on the host either. */
    bool retries_end; /* Workers that were dismissed as they retried stop doing so by themselves. */
};

/* Another place that matters to a finding. */
struct related {
    const char *role;              /* "made", "released" */
    const struct stack *stack;     /* It may be NULL. */
    const struct process *process; /* Only the places of a hang have this. */
};

/* A finding fails its run. A note has the same form, and only informs. */
struct finding {
    enum finding_kind kind;
    const char *message; /* It is only for people: nothing groups or identifies by it. */

    /*
     * These identify a finding that its stack does not (see finding_key.h), and are never shown.
     * `check` says what was not met, such as a key of `expect`, and `subject` says for which
     * pattern or file. The `subject` of a wrong value is the difference itself. Other findings
     * leave them NULL.
     */
    const char *check, *subject;

    uint64_t bytes, count;
    uint64_t bytes_per_iteration;  /* It is 0 unless the finding is a leak by growth. */
    const struct stack *stack;     /* It may be NULL. */
    const struct process *process; /* It may be NULL. */
    bool is_at_crash; /* The stack is that of a crash or an exception, not of a call. */
    bool is_handlers; /* It is a leak of tensors, which their handler is to blame for. */
    const struct handler *handler; /* The code that mishandled the failure, if that is known. */
    const char *library;           /* The NVIDIA library that hid the failure, or NULL. */
    LIST(struct related) related;
    const struct acceptance *acceptance; /* The entry that made a note of it, or NULL. */
};

typedef LIST(struct finding) finding_list;

enum result {
    RESULT_PASS,
    RESULT_FAIL,
    RESULT_INCONCLUSIVE,
};

extern const char *const result_names[];

/* How a program made do with less memory. All members are NULL for a run that did not. */
struct adaptation {
    const char *announcement; /* The line in which the program said so, or why it need not. */
    const char *key;          /* Runs with the same key should have the same results. */
    const char *results;      /* A hash of the results, or NULL if they are the baseline's. */
    const char *missed_value; /* What the peer printed and this run did not, or NULL. */
};

struct verdict {
    enum result result;
    enum outcome outcome;
    const char *outcome_detail; /* "exit 0", "SIGSEGV in worker#2" */
    finding_list findings, notes;
    text_list inconclusive; /* The reasons why a pass could not be trusted. */
    text_list unchecked;

    bool wants_repeats;      /* More runs with no fault might show that a finding is only chance. */
    bool wants_control;      /* A run with the delays on the host might show that a race is none. */
    bool has_watched_work;   /* The program could see that work was unfinished during a hold. */
    bool wants_longer_hold;  /* Work that was not held went unawaited, and may explain a race. */
    bool wants_reprieve;     /* A worker was dismissed in a retry loop, which may have an end. */
    bool has_minded_delay;   /* The run went wrong, but only because its work took so long. */
    bool has_uncertain_leak; /* More faults might show that the recovery keeps the object. */
    bool has_kept; /* The recovery has kept an object, which it might do after each fault. */

    struct adaptation adaptation;
};

/*
 * Several processes or records may report the same thing. The first finding under `key` is added
 * to the list, and a later one only adds its count. `seen` starts zeroed.
 */
void findings_merge(struct table *seen, finding_list *list, const char *key,
                    struct finding finding);

/* Counts the findings that the `accept` entry at `place` matched, or with NULL that any did. */
uint64_t verdict_count_accepted(const struct verdict *verdict, const char *place);

/* Words the note for an entry of `accept` that matched nothing. */
const char *unused_text(const char *place, const char *reason);

#endif
