/* Notices a framework whose tensors should have been events, and were not. */
#include "harness/verdict/checks.h"

static bool fails_tensors(const struct plan *plan)
{
    FOR_EACH (rule, plan->rules)
        if (selector_has(&rule->selector, CALL_tensor, CLASS_TENSOR))
            return true;
    return call_set_has(&plan->watched, CALL_tensor);
}

/* Returns a pool that has taken memory from the driver with no tensor to show for it, or NULL. */
static const struct cache *find_unseen(const struct process *process)
{
    FOR_EACH (site, process->sites) {
        const struct stack *stack = &(*site)->stack;

        if ((*site)->class == CLASS_ALLOC && stack->cache && !stack->library &&
            cache_serves_tensors(stack->cache, &stack->native) &&
            !process_shows_tensors(process, stack->cache))
            return stack->cache;
    }
    return NULL;
}

void check_pool_hooks(const struct evidence *evidence, struct verdict *verdict)
{
    text_list names = {0};

    if (evidence_gaps(evidence) & GAP_POOL_HOOK)
        PUSH(names, "PyTorch");
    FOR_EACH (process, evidence->run->processes) {
        const struct cache *unseen = find_unseen(process);

        if (unseen)
            add_once(&names, unseen->name);
    }
    FOR_EACH (name, names) {
        const char *reason =
            format("cufault's hook does not work in this version or build of %s", *name);

        if (fails_tensors(evidence->plan))
            PUSH(verdict->inconclusive, format("no tensor can be failed: %s", reason));
        else
            PUSH(verdict->unchecked, format("tensors, because %s", reason));
    }
}
