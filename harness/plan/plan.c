#include "harness/plan/plan.h"

#include <string.h>

#include "harness/util/spelling.h"

const char *const backend_names[] = {"gpu", "sim", NULL};

static const char keys[] = "faults memory frees expect env seed timeout baseline backend iteration "
                           "profile no_cache pools accept ready drive stop version";

static bool read_env(struct field field, text_list *env)
{
    if (!field.node)
        return true;
    if (field.node->type != NODE_MAP)
        return refuse(field, "a mapping such as {NAME: value}");
    for (size_t i = 0; i < field.node->keys.count; i++) {
        const struct node *name = field.node->keys.items[i];
        struct field value = {name->text, field.node->items.items[i], field.error};

        if (!*name->text || strchr(name->text, '='))
            return FAIL_AT(field.error, name->place,
                           "'%s' is not a variable's name; write NAME: value", name->text);
        if (same(name->text, STATE_VARIABLE))
            return FAIL_AT(field.error, name->place, "cufault sets %s itself", STATE_VARIABLE);
        if (value.node->type != NODE_SCALAR)
            return refuse(value, "text (write \"\" for none)");
        PUSH(*env, format("%s=%s", name->text, value.node->text));
    }
    return true;
}

static bool read_pool(struct field entry, struct named_pool *pool)
{
    *pool = (struct named_pool){
        .node = entry.node,
        .cache.advice = "the plan lists it under 'pools'",
    };
    if (!read_keys(entry, "inside name") ||
        !require(entry, "inside", "a function of the pool that calls CUDA, or a glob") ||
        !read_texts(field_of(entry, "inside"), &pool->inside))
        return false;
    pool->cache.name = pool->inside.items[0];
    return read_text(field_of(entry, "name"), &pool->cache.name);
}

static bool read_pools(struct field field, named_pool_list *pools)
{
    struct named_pool pool;

    if (!field.node)
        return true;
    if (field.node->type != NODE_LIST)
        return refuse(field, "a list of entries, each starting with '- '");
    FOR_EACH (item, field.node->items) {
        if (!read_pool((struct field){field.key, *item, field.error}, &pool))
            return false;
        PUSH(*pools, pool);
    }
    return true;
}

bool read_backend(struct field field, enum backend *backend)
{
    int choice = (int)*backend;
    bool read = read_choice(field, backend_names, &choice);

    *backend = (enum backend)choice;
    return read;
}

static bool read_baseline(struct field field, struct plan *plan)
{
    return read_keys(field, "exit_code run") &&
           read_flag(field_of(field, "run"), &plan->has_baseline) &&
           read_int(field_of(field, "exit_code"), 0, 255, &plan->baseline_code);
}

static bool read_iteration(struct field field, struct plan *plan)
{
    if (!field.node)
        return true;
    if (!read_event(field, &plan->rules, &plan->iteration))
        return false;
    plan->iteration_text = field.node->text;
    return plan->iteration.type != EVENT_READY ||
           refuse(field, "an event that comes again and again");
}

/* Two mistakes get their own advice: `cap` at the top, as --cap suggests, and a suite as a plan. */
static bool check_no_stray_keys(const struct node *root, struct error *error)
{
    FOR_EACH (key, root->keys) {
        if (same_word((*key)->text, "cap"))
            return FAIL_AT(error, (*key)->place,
                           "'cap' belongs under 'memory': write memory: {cap: ...}");
        if (same_word((*key)->text, "cases"))
            return FAIL_AT(error, (*key)->place, "this is a suite; run it with 'cufault suite'");
    }
    return true;
}

void plan_default(struct plan *plan)
{
    *plan = (struct plan){.node = node_new(NODE_MAP), .has_baseline = true};
    read_expect((struct field){0}, 0, &plan->expect);
}

static bool read_parts(struct plan *plan, struct error *error)
{
    struct field root = {"plan", plan->node, error};

    /* The version comes first, because it explains any key that this cufault does not know. */
    return read_version(root, PLAN_VERSION) && check_no_stray_keys(plan->node, error) &&
           read_document_keys(root, keys, PLAN_VERSION) &&
           read_rules(field_of(root, "faults"), &plan->rules, &plan->warnings) &&
           read_backend(field_of(root, "backend"), &plan->backend) &&
           read_number(field_of(root, "seed"), 0, UINT64_MAX, &plan->seed) &&
           read_duration(field_of(root, "timeout"), &plan->timeout) &&
           read_baseline(field_of(root, "baseline"), plan) &&
           read_iteration(field_of(root, "iteration"), plan) &&
           read_flag(field_of(root, "no_cache"), &plan->no_cache) &&
           read_server(root, &plan->server) && read_env(field_of(root, "env"), &plan->env) &&
           read_memory(field_of(root, "memory"), &plan->rules, &plan->memory) &&
           read_frees(field_of(root, "frees"), &plan->memory) &&
           read_flag(field_of(root, "profile"), &plan->profile) &&
           read_pools(field_of(root, "pools"), &plan->pools) &&
           read_expect(field_of(root, "expect"), plan->baseline_code, &plan->expect) &&
           read_accept(field_of(root, "accept"), &plan->accept);
}

bool plan_read(const char *name, const struct node *node, struct plan *plan, struct error *error)
{
    *plan = (struct plan){.path = name, .node = node, .has_baseline = true};
    if (node->type == NODE_NULL || (node->type == NODE_MAP && !node->keys.count))
        return FAIL_AT(error, node->place,
                       "the plan is empty; the smallest is 'faults: [{call: alloc}]'");
    node_warn_of_lookalike(node, name, &plan->warnings);
    return read_parts(plan, error) || node_blame_lookalike(node, error);
}

bool plan_read_again(struct plan *plan, const struct node *node, struct error *error)
{
    struct plan changed = {.path = plan->path, .node = node, .has_baseline = true};

    if (!read_parts(&changed, error))
        return false;
    /* The mapping does not say which entries came from a suite, or what its text looked like. */
    changed.accept = plan->accept;
    changed.warnings = plan->warnings;
    *plan = changed;
    return true;
}

bool plan_parse(const char *name, const char *text, size_t size, struct plan *plan,
                struct error *error)
{
    const struct node *node;

    return node_parse(name, text, size, &node, error) && plan_read(name, node, plan, error);
}

void plan_share_acceptances(struct plan *plan, const acceptance_list *shared)
{
    struct node *entries = node_new(NODE_LIST);

    FOR_EACH (acceptance, *shared) {
        PUSH(plan->accept, *acceptance);
        plan->accept.items[plan->accept.count - 1].is_shared = true;
    }
    FOR_EACH (acceptance, plan->accept)
        node_append(entries, acceptance->node);
    if (shared->count)
        plan->node = node_with(plan->node, "accept", entries);
}

bool plan_load(const char *path, struct plan *plan, struct error *error)
{
    const struct node *node;

    return node_load("plan", path, &node, error) && plan_read(path, node, plan, error);
}

static void compile_calls(const struct rule *rule, struct state_plan *compiled)
{
    struct call_set rows = selector_rows(&rule->selector);

    call_set_add_all(&compiled->selected, &rows);
    call_set_add_all(&compiled->awaited, &rule->per_call.after.calls);
    call_set_add_all(&compiled->awaited, &rule->per_call.until.calls);
}

void plan_compile(const struct plan *plan, bool with_faults, struct state_plan *compiled)
{
    compiled->iteration = plan->iteration;
    compiled->awaited = plan->iteration.calls;
    compiled->selected = plan->watched;
    /* The baseline counts the selected calls too, so that a verdict can tell a retry from new work.
     */
    FOR_EACH (rule, plan->rules)
        compile_calls(rule, compiled);
    if (!with_faults)
        return;
    memory_compile(&plan->memory, plan->backend == BACKEND_GPU, &compiled->memory);
    for (uint32_t i = 0; i < compiled->memory.change_count; i++)
        call_set_add_all(&compiled->awaited, &compiled->memory.changes[i].after.calls);
    compiled->seed = plan->seed;
    compiled->rule_count = 0;
    FOR_EACH (rule, plan->rules) {
        compiled->rules[compiled->rule_count++] = rule->per_call;
        for (size_t i = 0; i < rule->spans.count; i++)
            compiled->spans[rule->per_call.first_span + i] = rule->spans.items[i];
    }
}

bool plan_check_events(const struct plan *plan, struct error *error)
{
    const struct node *waiting = NULL;

    FOR_EACH (rule, plan->rules)
        if (rule->per_call.after.type == EVENT_READY || rule->per_call.until.type == EVENT_READY)
            waiting = rule->node;
    FOR_EACH (change, plan->memory.changes)
        waiting = change->after.type == EVENT_READY ? change->node : waiting;
    return !waiting || plan->server.ready.text ||
           FAIL_AT(error, waiting->place, "the event 'ready' needs a 'ready' pattern in the plan");
}

static bool check_patterns(const pattern_list *patterns, struct error *error)
{
    FOR_EACH (pattern, *patterns)
        if (!pattern_check(pattern, error))
            return false;
    return true;
}

bool plan_check_patterns(const struct plan *plan, struct error *error)
{
    const struct expect *expect = &plan->expect;

    FOR_EACH (acceptance, plan->accept)
        if (!check_patterns(&acceptance->messages, error))
            return false;
    return pattern_check(&plan->server.ready, error) &&
           check_patterns(&expect->error_output, error) &&
           check_patterns(&expect->stdout_patterns, error) &&
           check_patterns(&expect->stderr_patterns, error) &&
           check_patterns(&expect->ignore_output, error);
}

bool plan_waits_for_a_fault(const struct plan *plan)
{
    FOR_EACH (change, plan->memory.changes)
        if (change->after.type == EVENT_FAULT)
            return true;
    return plan->iteration.type == EVENT_FAULT;
}

void plan_allow_clean_errors(struct plan *plan)
{
    if (!node_get(node_get(plan->node, "expect"), "outcome"))
        plan->expect.outcomes[OUTCOME_CLEAN_ERROR] = true;
}

bool plan_set_rules(struct plan *plan, const struct node *rules, struct error *error)
{
    plan->node = node_with(plan->node, "faults", rules);
    plan->rules = (rule_list){0};
    return read_rules((struct field){"faults", rules, error}, &plan->rules, &(text_list){0});
}

const char *plan_name_rule(const struct plan *plan, size_t index)
{
    const struct rule *rule = &plan->rules.items[index];

    if (rule->id)
        return format("rule '%s' (%s)", rule->id, rule->node->place);
    return format("rule %zu (%s)", index + 1, rule->node->place);
}
