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
    const struct run *baseline;        /* NULL with --no-baseline */
    const struct run *second_baseline; /* NULL unless verdict_needs_second_baseline() */
    const struct run *run;             /* NULL if the baseline was of no use */
    enum campaign_type campaign;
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
};

/* The findings that the `accept` entry at `place` made notes of, or with NULL any entry. */
uint64_t verdict_count_accepted(const struct verdict *verdict, const char *place);

/* What is said of an entry that made none. */
const char *unused_text(const char *place, const char *reason);

/* "recovered (exit 0)" */
const char *verdict_outcome_text(const struct verdict *verdict);

#endif
