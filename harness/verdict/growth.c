/* Finds what grows in every iteration. */
#include "common/sizes.h"
#include "harness/verdict/checks.h"

enum {
    CONVINCING_RISES = 3 /* Growth needs this many if some iterations are excused. */
};

struct growth_check {
    struct verdict *verdict;
    struct table reported; /* The sites that have a finding already. */
    bool in_baseline;
    bool by_marks;
};

/*
 * True if the amount rose in every judged iteration in which an allocation could succeed. If a call
 * or a clock ends the iterations, the last one may come after the program's loop, while it winds
 * up. That one need not rise.
 */
static bool always_rose(const struct growth_check *check, const struct process *process,
                        const struct growth *growth)
{
    bool wound_up = !check->by_marks && growth->last_busy + 1 == process->iterations;

    if ((wound_up || growth->all_failed) && growth->rises < CONVINCING_RISES)
        return false;
    return growth->rises &&
           growth->rises + growth->all_failed + wound_up == judged_iterations(process);
}

static const char *span_text(const struct growth *growth)
{
    if (growth->last_busy == WARM_UP_ITERATIONS + 1)
        return format("iteration %" PRIu64, growth->last_busy);
    return format("each of iterations %d to %" PRIu64 "%s", WARM_UP_ITERATIONS + 1,
                  growth->last_busy, growth->all_failed ? " in which it could allocate" : "");
}

static const char *owner_text(const struct stack *stack)
{
    if (stack->library)
        return format(", inside %s", stack->library);
    return stack->cache ? format(", through %s's allocator", stack->cache->name) : "";
}

static void add_leak(struct growth_check *check, const struct process *process,
                     const struct site *site, const struct growth *growth)
{
    const struct kind *kind = &kinds[calls[site->call].kind];
    struct finding finding = {
        .kind = FINDING_LEAK,
        .bytes = sub_sat(growth->risen.bytes, growth->warm.bytes),
        .count = sub_sat(site->growth.risen.count, site->growth.warm.count),
        .bytes_per_iteration = sub_sat(growth->risen.bytes, growth->warm.bytes) / growth->rises,
        .stack = &site->stack,
        .process = process,
    };
    const char *amount = kind->is_memory || !finding.count
                             ? format("%s of %s memory", format_size(finding.bytes_per_iteration),
                                      site->class == CLASS_PINNED ? "pinned" : "device")
                             : format_count(finding.count / growth->rises, kind->noun);

    if (!kind->is_memory && finding.count && finding.bytes_per_iteration)
        amount = format("%s holding %s", amount, format_size(finding.bytes_per_iteration));
    if (table_get(&check->reported, site_key(site)))
        return;
    table_set(&check->reported, site_key(site), check);
    finding.message =
        format("%s per iteration%s%s: it grew in %s%s", amount, owner_text(&site->stack),
               growth == &site->growth ? "" : ", over several sites", span_text(growth),
               check->in_baseline ? " of the baseline" : "");
    PUSH(check->verdict->findings, finding);
}

static bool holds(const struct site *site, enum memory_type type)
{
    return (kinds[calls[site->call].kind].is_memory || site->totals.peak_bytes) &&
           memory_type_of(site->class) == type;
}

/* A pool grows because its tensors do. Those have the finding, with the lines that made them. */
static bool follows_its_tensors(const struct growth_check *check, const struct process *process,
                                const struct site *site)
{
    return site->class == CLASS_ALLOC && (site->stack.cache || site->totals.holds_tensors) &&
           !site->stack.library && always_rose(check, process, &process->totals[MEMORY_TENSORS]);
}

/*
 * Judges a process's memory as a whole. A caching allocator grows wherever it happens to run short,
 * so its total can grow in every iteration although no single site does.
 */
static void judge_total(struct growth_check *check, const struct process *process,
                        enum memory_type type)
{
    const struct growth *total = &process->totals[type];
    const struct site *fastest = NULL;

    FOR_EACH (site, process->sites) {
        if (!holds(*site, type))
            continue;
        if (always_rose(check, process, &(*site)->growth))
            return;
        if (!fastest || bytes_per_iteration(process, &(*site)->growth) >
                            bytes_per_iteration(process, &fastest->growth))
            fastest = *site;
    }
    if (fastest && follows_its_tensors(check, process, fastest))
        return;
    if (fastest && always_rose(check, process, total))
        add_leak(check, process, fastest, total);
    else if (fastest && total->last.bytes > total->warm.bytes && !check->in_baseline)
        PUSH(check->verdict->notes,
             (struct finding){
                 .kind = NOTE_GROWTH,
                 .message = format("%s more %s memory%s, in %" PRIu64 " of %s: a cache that is "
                                   "filling, or a slow leak",
                                   format_size(total->last.bytes - total->warm.bytes),
                                   type == MEMORY_PINNED ? "pinned" : "device",
                                   owner_text(&fastest->stack), total->rises,
                                   format_count(judged_iterations(process), "iteration")),
                 .bytes = total->last.bytes - total->warm.bytes,
                 .count = total->rises,
                 .stack = &fastest->stack,
                 .process = process,
             });
}

/* If the process as a whole never grew, memory has only moved to the site, and is no leak. */
static bool is_leaking(const struct growth_check *check, const struct process *process,
                       const struct site *site)
{
    enum memory_type type = memory_type_of(site->class);

    /* A framework caches these for each shape that it meets, and most are not even followed. */
    if (kinds[calls[site->call].kind].is_descriptor && !site_is_judged(site))
        return false;
    return always_rose(check, process, &site->growth) &&
           !follows_its_tensors(check, process, site) && process_shows_releases(process, site) &&
           !stack_is_runtimes_own(&site->stack, site->call) &&
           (!kinds[calls[site->call].kind].is_memory || process->totals[type].rises);
}

static void judge_run(struct growth_check *check, const struct run *run)
{
    FOR_EACH (process, run->processes) {
        if (!process->used_cuda || !judged_iterations(process))
            continue;
        FOR_EACH (site, process->sites)
            if (is_leaking(check, process, *site))
                add_leak(check, process, *site, &(*site)->growth);
        judge_total(check, process, MEMORY_DEVICE);
        judge_total(check, process, MEMORY_PINNED);
        judge_total(check, process, MEMORY_TENSORS);
    }
}

static uint64_t most_iterations(const struct run *run)
{
    uint64_t count = 0;

    if (run)
        FOR_EACH (process, run->processes)
            count = max_u64(count, process->used_cuda ? process->iterations : 0);
    return count;
}

void check_growth(const struct evidence *evidence, struct verdict *verdict)
{
    const struct plan *plan = evidence->plan;
    uint64_t count = max_u64(most_iterations(evidence->run), most_iterations(evidence->baseline));
    struct growth_check check = {.verdict = verdict,
                                 .by_marks = plan->iteration.type == EVENT_MARK};

    if (!plan->iteration_text || plan->expect.leaks == LEAKS_IGNORE)
        return;
    if (count <= WARM_UP_ITERATIONS) {
        PUSH(verdict->inconclusive,
             format("growth cannot be judged: %s came %s after a process's first CUDA call, and it "
                    "takes %d iterations",
                    plan->iteration_text, format_count(count, "time"), WARM_UP_ITERATIONS + 1));
        return;
    }
    judge_run(&check, evidence->run);
    check.in_baseline = true;
    if (evidence->baseline)
        judge_run(&check, evidence->baseline);
    FOR_EACH (process, evidence->run->processes)
        if (process->used_cuda && !judged_iterations(process))
            add_once(&verdict->unchecked,
                     format("growth in %s, which had too few iterations", process_label(process)));
}
