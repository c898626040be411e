#include "harness/campaign/sweep_scope.h"

#define OTHER_CALLS                                                                               \
    "init query copy launch cuGraphLaunch sync poll cufft cudnn cublas cusolver cusparse curand " \
    "nccl"

static const char keys_of_a_scope[] = "origin inside site stack process rank " CALL_FILTERS;

static bool check_rule(const struct rule *rule, bool is_for_races, struct error *error)
{
    text_list allowed =
        split(format("call %s %s", is_for_races ? "delay" : "error", keys_of_a_scope), ' ');
    bool starts_by_time = rule->per_call.after.type == EVENT_TIME;

    FOR_EACH (key, rule->node->keys)
        if (!list_has(&allowed, (*key)->text))
            return FAIL_AT(error, (*key)->place,
                           "%s, so its rules only say which to try, with %s; not with '%s'",
                           is_for_races ? "races decides which calls are held"
                                        : "sweep decides when calls fail",
                           join(&allowed, ", "), (*key)->text);
    return (!starts_by_time && rule->per_call.until.type != EVENT_TIME) ||
           FAIL_AT(error, node_get(rule->node, starts_by_time ? "after" : "until")->place,
                   "a sweep counts calls, and a time falls between other calls in each run; "
                   "use mark:NAME, call:NAME or ready");
}

bool sweep_check_rules(const struct plan *plan, bool is_for_races, struct error *error)
{
    FOR_EACH (rule, plan->rules)
        if (!check_rule(rule, is_for_races, error))
            return false;
    return true;
}

bool sweep_add_other_calls(struct plan *plan, struct error *error)
{
    struct node *rules = node_copy(node_get(plan->node, "faults"));
    text_list names = split(OTHER_CALLS, ' ');

    node_append(rules, node_with(NULL, "call", node_texts(&names)));
    plan->sweeps_other_calls = true;
    return plan_set_rules(plan, rules, error);
}

bool scope_is_for_other_calls(const struct plan *plan, const struct rule *scope)
{
    return plan->sweeps_other_calls && scope == &plan->rules.items[plan->rules.count - 1];
}

static bool is_launch_or_wait(enum call_id call)
{
    return calls[call].class == CLASS_LAUNCH || calls[call].class == CLASS_SYNC ||
           calls[call].class == CLASS_GRAPH || calls[call].class == CLASS_POLL;
}

/*
 * How the runtime or a library takes the failure of its own call is not the program's business. A
 * framework that finds no driver may do all its work on the CPU, which takes very long.
 */
bool other_call_gets_error(const struct site *site)
{
    return !is_launch_or_wait(site->call) && !site->stack.library &&
           !(site->call == CALL_cuDeviceTotalMem_v2 && site->stack.runtime_frames) &&
           !(site->call == CALL_cuInit && stack_is_frameworks(&site->stack));
}

bool other_call_gets_sticky_error(const struct site *site)
{
    return is_launch_or_wait(site->call) || site->class == CLASS_COPY;
}

const struct node *other_call_status(enum call_id call)
{
    if (calls[call].class == CLASS_SYNC)
        return node_scalar(STICKY_STATUS);
    return call == CALL_cuMemGetInfo_v2 ? node_scalar("CUDA_ERROR_OUT_OF_MEMORY") : NULL;
}

void sweep_watch_calls(struct plan *plan)
{
    unsigned classes = 0;

    plan->is_swept = true;
    FOR_EACH (rule, plan->rules)
        for (enum call_id call = 0; call < CALL_COUNT; call++)
            if (selector_has(&rule->selector, call, calls[call].class) &&
                !(scope_is_for_other_calls(plan, rule) && is_launch_or_wait(call) &&
                  calls[call].class != CLASS_SYNC))
                classes |= 1U << calls[call].class;
    /* A persistent fault takes the whole class. */
    for (enum call_id call = 0; call < CALL_COUNT; call++)
        if (classes >> calls[call].class & 1)
            call_set_add(&plan->watched, call);
}

/* Spaces separate the `kept` keys of the plan's `expect`. */
static struct node *expect_any_exit(const struct plan *plan, const char *kept)
{
    struct node *expect = node_new(NODE_MAP);
    text_list keys = split(kept, ' ');
    text_list outcomes = {0};

    for (enum outcome outcome = 0; outcome < OUTCOME_COUNT; outcome++)
        if (outcome <= OUTCOME_ABORT || plan->expect.outcomes[outcome])
            PUSH(outcomes, outcome_names[outcome]);
    node_set(expect, "outcome", node_texts(&outcomes));
    FOR_EACH (key, keys)
        node_set(expect, *key, node_get(node_get(plan->node, "expect"), *key));
    return expect;
}

const struct node *expect_after_other_failure(const struct plan *plan)
{
    return node_with(expect_any_exit(plan, "leaks ignore_files"), "same_output",
                     node_scalar("false"));
}

const struct node *expect_after_sticky_error(const struct plan *plan)
{
    return node_with(
        expect_any_exit(plan, "same_output rtol atol ignore_output same_files ignore_files"),
        "leaks", node_scalar("ignore"));
}

const struct node *expect_only_an_end(const struct plan *plan)
{
    return node_with(expect_after_other_failure(plan), "leaks", node_scalar("ignore"));
}

const struct node *expect_beside_a_neighbour(const struct plan *plan)
{
    const struct node *expect = expect_only_an_end(plan);
    struct node *outcomes = node_copy(node_get(expect, "outcome"));

    node_append(outcomes, node_scalar(outcome_names[OUTCOME_HANG]));
    return node_with(expect, "outcome", outcomes);
}
