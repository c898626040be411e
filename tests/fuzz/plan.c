/* The input is a plan. One that loads must be explained, compiled, and written so that it loads. */
#include "harness/plan/plan.h"
#include "tests/fuzz/fuzz.h"

static const struct state_plan *compiled(const struct plan *plan)
{
    struct state_plan *result = NEW(struct state_plan);

    plan_compile(plan, true, result);
    return result;
}

void fuzz_one(const char *input, size_t size)
{
    struct plan plan;
    struct plan again;
    struct error error;
    struct draft draft;

    if (!plan_parse("plan.yaml", input, size, &plan, &error) || !plan_check_events(&plan, &error)) {
        insist_on_refusal(&error);
        INSIST(starts_with(error.place, "plan.yaml:"));
        return;
    }
    plan_explain(&plan, draft_begin(&draft));
    INSIST(*draft_end(&draft));

    /* A replay plan is written this way. */
    const char *text = node_to_yaml(plan.node);
    INSIST(plan_parse("replay.yaml", text, strlen(text), &again, &error));
    INSIST(same(text, node_to_yaml(again.node)));
    INSIST(compiled(&plan)->rule_count == compiled(&again)->rule_count);
}
