#include "harness/verdict/recovery.h"

#include "harness/symbols/handler.h"
#include "harness/symbols/site_name.h"
#include "harness/verdict/checks.h"

static bool has_lost_a_tensor(const struct process *process)
{
    FOR_EACH (site, process->sites)
        if ((*site)->class == CLASS_TENSOR && (*site)->real_failures)
            return true;
    return false;
}

/* PyTorch tries another algorithm for a convolution whose work area it cannot get. */
static bool is_work_area(const struct stack *stack)
{
    return stack_is_inside(stack, "at::native::run_conv_plan*") ||
           stack_is_inside(stack, "at::native::generate_and_filter_plans");
}

static bool was_absorbed(const struct fault *fault)
{
    const struct site *site = fault->site;
    const struct cache *pool = stack_pool(&site->stack);

    if (site->library_call != CALL_COUNT && site->library_result.known)
        return !site->library_result.status;
    if (site->class == CLASS_TENSOR)
        return is_work_area(&site->stack);
    if (!pool || site->stack.library || !kinds[calls[site->call].kind].is_memory)
        return false;
    /* A pool frees its cache and tries again. Where its tensors are seen, they show if it gave up.
     */
    if (site->class == CLASS_ALLOC && process_shows_tensors(fault->process, pool))
        return !has_lost_a_tensor(fault->process);
    return site->sizes.retried && site_failures(site) == 1;
}

static const struct site *first_to_reach_program(const struct run *run)
{
    fault_list faults = run_faults(run);

    FOR_EACH (fault, faults)
        if (!was_absorbed(fault))
            return fault->site;
    return NULL;
}

bool faults_were_absorbed(const struct run *run)
{
    return run_last_fault(run, NULL) && !first_to_reach_program(run);
}

const struct handler *first_handler(const struct run *run)
{
    const struct site *site = first_to_reach_program(run);
    return site ? site->stack.handler : NULL;
}

/* These come of what a handler does or forgets, wherever in the guarded code the call has failed.
 */
static bool is_handlers(const struct finding *finding, enum outcome outcome)
{
    return finding->is_handlers || finding->kind == FINDING_WRONG_ERROR ||
           (finding->kind == FINDING_WRONG_OUTPUT && !finding->library) ||
           (finding->kind == FINDING_OUTCOME && outcome == OUTCOME_HANG);
}

void blame_handler(const struct evidence *evidence, struct verdict *verdict)
{
    const struct site *loop = run_looping_site(evidence->run);
    const struct handler *handler =
        loop && loop->stack.handler ? loop->stack.handler : first_handler(evidence->run);

    FOR_EACH (finding, verdict->findings) {
        if (!handler || !is_handlers(finding, verdict->outcome))
            continue;
        finding->handler = handler;
        /* A hang that is no loop lists where the threads wait instead. */
        if (loop || finding->kind != FINDING_OUTCOME)
            PUSH(finding->related,
                 (struct related){"the failure was caught", &handler->stack, NULL});
    }
}
