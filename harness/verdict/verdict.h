/* What a run is judged on, and what the judgement says. */
#ifndef CUFAULT_HARNESS_VERDICT_VERDICT_H
#define CUFAULT_HARNESS_VERDICT_VERDICT_H

#include "harness/plan/plan.h"
#include "harness/verdict/run.h"

enum campaign_type {
    CAMPAIGN_SINGLE,
    CAMPAIGN_SQUEEZE, /* the cap is one of many, and may be far too small */
    CAMPAIGN_SERIES,  /* of a sweep or a stress, which judge together whether enough has fired */
};

struct evidence {
    const struct plan *plan;
    const struct run *baseline; /* NULL with --no-baseline */
    const struct run *run;      /* NULL if the baseline was of no use */
    enum campaign_type campaign;
    run_list repeats;       /* Further runs with no fault, which show what varies by itself. */
    const struct run *peer; /* A run that adapted as this one did before, or NULL. */
};

/* Another place that matters to a finding. */
struct related {
    const char *role;              /* "allocated", "first released" */
    const struct stack *stack;     /* may be NULL */
    const struct process *process; /* only in a hang */
};

/* A finding or a note. */
struct remark {
    const char *kind;
    const char *message;
    uint64_t bytes, count;
    uint64_t bytes_per_iteration;  /* of a leak that is growth; otherwise 0 */
    const struct stack *stack;     /* may be NULL */
    const struct process *process; /* may be NULL */
    bool is_at_crash;              /* The stack is that of a crash or an abort, not of a call. */
    LIST(struct related) related;
    const struct acceptance *acceptance; /* that made it a note, or NULL */
};

typedef LIST(struct remark) remark_list;

enum result {
    RESULT_PASS,
    RESULT_FAIL,
    RESULT_INCONCLUSIVE,
};

extern const char *const result_names[];

struct verdict {
    enum result result;
    enum outcome outcome;
    const char *outcome_detail; /* "exit 0", "SIGSEGV in worker#2" */
    remark_list findings, notes;
    text_list doubts; /* why a pass could not be trusted */
    text_list unchecked;

    bool wants_repeats;      /* More runs with no fault might show that a finding is only chance. */
    bool has_uncertain_leak; /* More faults might show that the recovery keeps the object. */
    bool has_kept; /* The recovery has kept an object, which it might do after each fault. */

    /* For a run that adapted. Runs with the same `way` should have the same results. */
    struct {
        const char *way, *announcement; /* Both are NULL for any other run. */
        const char *results;            /* A hash, or NULL if they are the baseline's. */
        const char *missed_value;       /* What the peer printed and this run did not, or NULL. */
    } adaptation;
};

/* The findings that the `accept` entry at `place` made notes of, or with NULL any entry. */
uint64_t verdict_count_accepted(const struct verdict *verdict, const char *place);

/* What is said of an entry that made none. */
const char *unused_text(const char *place, const char *reason);

/* "recovered (exit 0)" */
const char *verdict_outcome_text(const struct verdict *verdict);

#endif
