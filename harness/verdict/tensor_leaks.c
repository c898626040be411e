#include "harness/verdict/tensor_leaks.h"

#include "harness/symbols/handler.h"
#include "harness/symbols/site_name.h"
#include "harness/symbols/stack_text.h"
#include "harness/verdict/checks.h"

enum {
    SHOWN_LINES = 3,
    CHANCE_MARGIN = 8,     /* A leak is this many times what runs with no fault differ by. */
    CONVINCING_FAULTS = 3, /* More faults than these may not all be told apart at one site. */
};

/* The tensors of one site that a finding is about. */
struct part {
    const struct site *site;
    const struct process *process;
    struct amount amount;
};

typedef LIST(struct part) part_list;

static int compare_parts(const void *left, const void *right)
{
    return compare_numbers(((const struct part *)right)->amount.bytes,
                           ((const struct part *)left)->amount.bytes);
}

static struct amount sum_of(const part_list *parts)
{
    struct amount sum = {0};

    FOR_EACH (part, *parts)
        sum = (struct amount){sum.count + part->amount.count, sum.bytes + part->amount.bytes};
    return sum;
}

static const char *amount_text(struct amount amount)
{
    return format("%s in %s", format_size(amount.bytes), format_count(amount.count, "tensor"));
}

/* One cause keeps the tensors of many lines, so they are one finding, at the largest of them. */
static struct finding finding_for(part_list *parts, enum finding_kind kind, const char *remark)
{
    struct amount sum = sum_of(parts);
    text_list places = {0};

    SORT(*parts, compare_parts);

    struct finding finding = {
        .kind = kind,
        .message = format("%s%s", amount_text(sum), remark),
        .bytes = sum.bytes,
        .count = sum.count,
        .stack = &parts->items->site->stack,
        .process = parts->items->process,
        .is_handlers = true,
    };
    FOR_EACH (part, *parts) {
        const char *place = stack_text(&part->site->stack);

        if (places.count && places.count <= SHOWN_LINES && !list_has(&places, place))
            PUSH(finding.related,
                 (struct related){format("of those, %s made", format_size(part->amount.bytes)),
                                  &part->site->stack, NULL});
        add_once(&places, place);
    }
    return finding;
}

static uint64_t count_failures(const struct process *process)
{
    uint64_t count = 0;

    FOR_EACH (site, process->sites)
        count += site_failures(*site) + (*site)->real_failures;
    return count;
}

/* True if the site has one more lot of tensors for each fault. */
static bool recurs(const struct balance *balance)
{
    uint64_t faults = min_u64(count_failures(balance->process), CONVINCING_FAULTS);
    uint64_t lots =
        balance->pointers.recoveries + (balance->totals.left_by_failures[0] > balance->usual.count);

    return faults >= 2 && min_u64(lots, balance->excess.count) >= faults;
}

/* True if the tensor was made inside the very call that then failed, and so was never returned. */
static bool is_made_by_the_failed_call(const struct balance *balance)
{
    FOR_EACH (failed, balance->process->sites) {
        const struct stack *stack = &(*failed)->stack;

        if (stack->handler && (site_failures(*failed) || (*failed)->real_failures) &&
            stack_shared_callers(stack, &balance->site->stack) >= stack->handler->callers)
            return true;
    }
    return false;
}

/*
 * Counts the tensors from before the first fault that the baseline lets go. One that is only in a
 * variable beside the handler is no leak, and the line's next tensor would have taken its place.
 */
static uint64_t count_forgotten(const struct balance *balance)
{
    uint64_t early = sub_sat(balance->totals.left_by_failures[0], balance->usual.count);

    return early && count_failures(balance->process) &&
                   (balance->is_reached_again || is_made_by_the_failed_call(balance))
               ? early
               : 0;
}

static uint64_t tensor_bytes(const struct run *run)
{
    uint64_t bytes = 0;

    FOR_EACH (process, run->processes)
        FOR_EACH (site, process->sites)
            bytes += (*site)->class == CLASS_TENSOR ? (*site)->totals.left.bytes : 0;
    return bytes;
}

/*
 * A retry makes lasting tensors on other lines than the baseline does, and in other sizes. So only
 * a program that has more in all can have leaked.
 */
static bool has_more(const struct evidence *evidence, const balance_list *balances,
                     struct verdict *verdict)
{
    uint64_t left = 0;
    uint64_t usual = 0;

    FOR_EACH (balance, *balances) {
        if ((*balance)->site->class == CLASS_TENSOR) {
            left += (*balance)->totals.left.bytes;
            usual += (*balance)->usual.bytes;
        }
    }
    FOR_EACH (repeat, evidence->repeats) {
        uint64_t one = tensor_bytes(*repeat);
        uint64_t other = tensor_bytes(evidence->baseline);

        if (left > usual &&
            left - usual <= CHANCE_MARGIN * (max_u64(one, other) - min_u64(one, other))) {
            add_once(&verdict->unchecked,
                     "leaks of tensors, because runs with no fault leave different amounts");
            return false;
        }
    }
    return left > usual;
}

static bool is_judged(const struct balance *balance, struct verdict *verdict)
{
    if (balance->site->class != CLASS_TENSOR || !balance->excess.bytes ||
        !balance->process->python_version)
        return false;
    if (!balance->process->tensors_are_final)
        add_once(&verdict->unchecked, "leaks of tensors, because Python did not reach its exit");
    return balance->process->tensors_are_final;
}

void judge_python_tensors(const struct evidence *evidence, const balance_list *balances,
                          struct verdict *verdict)
{
    part_list leaked = {0};
    part_list kept = {0};
    bool comes_again = false;

    if (!evidence->baseline || !has_more(evidence, balances, verdict))
        return;
    FOR_EACH (entry, *balances) {
        const struct balance *balance = *entry;
        struct part part = {balance->site, balance->process, balance->excess};

        if (!is_judged(balance, verdict))
            continue;
        comes_again |= recurs(balance);
        if (recurs(balance) || count_forgotten(balance))
            PUSH(leaked, part);
        else
            PUSH(kept, part);
    }
    if (leaked.count) {
        PUSH(verdict->findings, finding_for(&leaked, FINDING_LEAK,
                                            comes_again ? ", more after each fault"
                                                        : ", which the failed attempt made"));
        verdict->wants_repeats = true;
    } else if (kept.count) {
        PUSH(verdict->notes, finding_for(&kept, NOTE_KEPT, ", which the program still has"));
        verdict->has_kept = true;
    }
}

/*
 * No Python object shows the tensors that autograd has saved for a backward pass. They are taken to
 * be those of the failed attempt that Python does not have, but for the work areas of cuBLAS.
 */
static struct amount held_at(const struct site *site, const struct handler *handler)
{
    struct amount held = site->exception_hold.direct;
    struct amount saved = site->exception_hold.indirect;

    if (!saved.count || !handler || !site->stack.handler ||
        !same(site->stack.handler->key, handler->key) ||
        stack_is_inside(&site->stack, "at::cuda::*Workspace*"))
        return held;
    return (struct amount){held.count + saved.count, held.bytes + saved.bytes};
}

static void judge_hold(const struct evidence *evidence, const struct process *process,
                       const struct site *retry, struct verdict *verdict)
{
    fault_list faults = run_faults(evidence->run);
    const struct handler *handler = faults.count ? faults.items->site->stack.handler : NULL;
    part_list parts = {0};

    FOR_EACH (site, process->sites)
        if (held_at(*site, handler).count)
            PUSH(parts, (struct part){*site, process, held_at(*site, handler)});
    if (!parts.count || sum_of(&parts).bytes < retry->exception_hold.refused)
        return;

    bool did_harm = verdict->outcome != OUTCOME_RECOVERED || verdict->findings.count;
    struct finding finding = finding_for(&parts, did_harm ? FINDING_LEAK : NOTE_KEPT,
                                         " of the failed attempt still took the room at the retry: "
                                         "the exception holds them, through its traceback");
    PUSH(finding.related,
         (struct related){format("the retry, inside the `except` block, was refused %s",
                                 format_size(retry->exception_hold.refused)),
                          &retry->stack, NULL});
    if (did_harm)
        PUSH(verdict->findings, finding);
    else
        PUSH(verdict->notes, finding);
}

void check_exception_holds(const struct evidence *evidence, struct verdict *verdict)
{
    if (evidence->plan->expect.leaks == LEAKS_IGNORE)
        return;
    FOR_EACH (process, evidence->run->processes)
        FOR_EACH (site, process->sites)
            if ((*site)->exception_hold.refused)
                judge_hold(evidence, process, *site, verdict);
}
