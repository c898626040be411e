#include "inject/api/sweep_loop.h"

#include <inttypes.h>
#include <stdio.h>

#include "inject/api/inventory.h"
#include "inject/rules/arming.h"

enum phase {
    PHASE_IDLE,
    PHASE_REFUSED,
    PHASE_BEGUN,
    PHASE_WARMING_UP,
    PHASE_FAILING,
    PHASE_RECOVERING, /* A pass with no fault sets up again what a handler has given up. */
    PHASE_OVER,
};

enum way {
    WAY_ONCE,
    WAY_PERSISTENT,
    WAY_SHORTAGE,
};

static struct loop {
    enum phase phase;
    char rule[MAX_REQUEST_TEXT];
    uint64_t nth, retry_limit;
    enum way way;
    struct arming_tally tally; /* What the rule did in the last pass that was to fail. */
    uint64_t misuses;
    bool has_problem;
} loop;

uint64_t cufault_retry_limit(uint64_t usual_calls)
{
    return 1000 + 10 * usual_calls;
}

static bool arm(struct span span, struct notice *problems)
{
    const char *refusal = arming_set(loop.rule, &span);

    if (refusal) {
        notice_add(problems, "%s\n", refusal);
        loop.phase = PHASE_REFUSED;
    }
    return !refusal;
}

bool sweep_loop_check_hooks(struct notice *problems)
{
    const char *pool = arming_names_tensors() ? inventory_unseen_pool() : NULL;

    if (pool)
        notice_add(problems,
                   "no tensor of %s can be failed: cufault's hook does not work in this version or "
                   "build. To sweep only the driver's calls, name their classes, such as alloc\n",
                   pool);
    return !pool;
}

bool sweep_loop_begin(const char *rule, struct notice *problems)
{
    const char *refusal = arming_set(rule, NULL);

    arming_lift();
    loop = (struct loop){.phase = refusal ? PHASE_REFUSED : PHASE_BEGUN};
    snprintf(loop.rule, sizeof loop.rule, "%s", rule);
    if (refusal)
        notice_add(problems, "%s\n", refusal);
    return !refusal;
}

static void report(const char *problem, struct notice *problems)
{
    static const char *const endings[] = {[WAY_ONCE] = "",
                                          [WAY_PERSISTENT] = ", and all later ones",
                                          [WAY_SHORTAGE] = ", and memory stayed short"};
    struct arming_tally tally = loop.tally;

    loop.has_problem = true;
    if (!tally.fired) {
        notice_add(problems, "%s with no fault\n", problem);
        return;
    }
    notice_add(problems, "%s when call %" PRIu64 " failed%s: ", problem, loop.nth,
               endings[loop.way]);
    notice_add_call(problems, tally.first_site, tally.first_size);
    notice_add(problems, "\n");
}

static void judge_pass(struct notice *problems)
{
    static struct notice growth;
    uint64_t misuses = inventory_take().counters[CUFAULT_MISUSES];

    notice_clear(&growth);
    if (misuses > loop.misuses)
        report("a misuse, such as a double free,", problems);
    loop.misuses = misuses;
    if (!inventory_list_growth(&growth))
        return;
    report("a leak", problems);
    notice_add(problems, "%s", growth.text);
}

/* The first pass may set up things that last, so leaks count from its end. */
static void end_warm_up(void)
{
    loop.retry_limit = cufault_retry_limit(arming_tally().matched);
    loop.misuses = inventory_take().counters[CUFAULT_MISUSES];
    loop.nth = 1;
    loop.phase = PHASE_FAILING;
    inventory_checkpoint();
}

static void end_faulted_pass(struct notice *problems)
{
    loop.tally = arming_tally();
    loop.phase = loop.tally.fired ? PHASE_RECOVERING : PHASE_OVER;
    if (loop.tally.fired == loop.retry_limit) {
        report("retries without end", problems);
        loop.phase = PHASE_OVER;
    }
    if (loop.phase == PHASE_OVER)
        judge_pass(problems);
    if (!loop.tally.fired && loop.nth == 1 && loop.way == WAY_ONCE) {
        notice_add(problems,
                   "nothing was tested: after its first pass, the block made no such call (%s)\n",
                   loop.rule);
        loop.has_problem = true;
    }
}

/* A shortage only differs from the other two ways for a block that asks for memory again. */
static enum way next_way(void)
{
    if (loop.way == WAY_ONCE)
        return WAY_PERSISTENT;
    return loop.way == WAY_PERSISTENT && loop.tally.fired > 1 &&
                   class_takes_memory(loop.tally.first_site->class)
               ? WAY_SHORTAGE
               : WAY_ONCE;
}

static bool arm_fault(struct notice *problems)
{
    uint64_t last = loop.nth + (loop.way == WAY_PERSISTENT ? loop.retry_limit - 1 : 0);

    if (!arm((struct span){loop.nth, last}, problems))
        return false;
    if (loop.way == WAY_SHORTAGE)
        arming_make_shortage(loop.retry_limit);
    return true;
}

/* What a handler has given up for good must not hide a later leak. */
static void end_recovery(struct notice *problems)
{
    judge_pass(problems);
    inventory_checkpoint();
    loop.way = next_way();
    loop.nth += loop.way == WAY_ONCE;
    loop.phase = PHASE_FAILING;
}

bool sweep_loop_next(struct notice *problems)
{
    arming_lift();
    if (loop.phase == PHASE_BEGUN)
        loop.phase = PHASE_WARMING_UP;
    else if (loop.phase == PHASE_WARMING_UP)
        end_warm_up();
    else if (loop.phase == PHASE_FAILING)
        end_faulted_pass(problems);
    else if (loop.phase == PHASE_RECOVERING)
        end_recovery(problems);
    if (loop.phase == PHASE_WARMING_UP || loop.phase == PHASE_RECOVERING)
        return arm((struct span){FOREVER, FOREVER}, problems);
    return loop.phase == PHASE_FAILING && arm_fault(problems);
}

bool sweep_loop_end(struct notice *problems)
{
    enum phase phase = loop.phase;

    arming_lift();
    loop.phase = PHASE_IDLE;
    if (phase == PHASE_IDLE)
        notice_add(problems, "no sweep was begun\n");
    else if (phase != PHASE_OVER && phase != PHASE_REFUSED)
        notice_add(problems, "the sweep was left before its end\n");
    return phase == PHASE_OVER && sweep_loop_check_hooks(problems) && !loop.has_problem;
}
