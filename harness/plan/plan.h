/* A plan, read and checked. */
#ifndef CUFAULT_HARNESS_PLAN_PLAN_H
#define CUFAULT_HARNESS_PLAN_PLAN_H

#include "harness/plan/expect.h"
#include "harness/plan/rule.h"

enum {
    PLAN_VERSION = 1
};

enum backend {
    BACKEND_GPU,
    BACKEND_SIM,
};

extern const char *const backend_names[];

struct plan {
    const char *path;
    const struct node *node;
    uint64_t seed;
    uint64_t timeout; /* nanoseconds; 0 to derive it from the baseline */
    text_list env;    /* NAME=value */
    enum backend backend;
    bool has_baseline;
    int baseline_code;
    rule_list rules;
    struct expect expect;
    text_list warnings;
};

bool plan_load(const char *path, struct plan *plan, struct error *error);

/* `name` is the file name for messages. */
bool plan_parse(const char *name, const char *text, size_t size, struct plan *plan,
                struct error *error);

/* Applies `backend`, `seed`, `timeout` and `baseline` from a mapping, over what the plan has. */
bool plan_apply_settings(struct plan *plan, const struct node *settings, struct error *error);

/* Writes the part of the rules that the injector applies. */
void plan_compile(const struct plan *plan, struct state_plan *compiled);

/* "rule 2 (plan.yaml:7:5)", with its id if it has one. */
const char *plan_name_rule(const struct plan *plan, size_t index);

#endif
