/* Caps and verdicts for cards that the simulated device cannot play. */
#include <string.h>

#include "harness/campaign/caps.h"
#include "harness/verdict/verdict.h"
#include "tests/unit/unit.h"

#define GIB (UINT64_C(1) << 30)

static const struct survey large_and_small = {
    .count = 2,
    .cards = {{.total = 80 * GIB, .free = 79 * GIB, .context_bytes = GIB / 2},
              {.total = 4 * GIB, .free = 3 * GIB, .context_bytes = GIB / 8}},
};

static bool is_allowed(uint64_t bytes, enum memory_mode mode)
{
    return caps_check_one(&(struct cap){bytes, "p"}, &large_and_small, mode, &(struct error){0});
}

START_TEST(a_counted_cap_need_only_suit_one_card)
{
    ck_assert(is_allowed(8 * GIB, MODE_COUNT) && is_allowed(GIB / 4, MODE_COUNT));
    ck_assert(!is_allowed(81 * GIB, MODE_COUNT) && !is_allowed(GIB / 16, MODE_COUNT));
    ck_assert(!is_allowed(8 * GIB, MODE_OCCUPY) && is_allowed(2 * GIB, MODE_OCCUPY));
}
END_TEST

static enum result judge_occupied(struct run run)
{
    static const char text[] = "memory: {cap: 8GiB, mode: occupy}";
    struct plan plan;

    ck_assert(plan_parse("p", text, strlen(text), &plan, &(struct error){0}));
    PUSH(run.processes, (struct process){.name = "app", .used_cuda = true});
    return verdict_judge(&(struct evidence){.plan = &plan, .run = &run}).result;
}

START_TEST(an_occupation_that_others_disturbed_proves_nothing)
{
    ck_assert_int_eq(judge_occupied((struct run){.charged_peak = 8 * GIB}), RESULT_PASS);
    ck_assert_int_eq(judge_occupied((struct run){.charged_peak = 9 * GIB}), RESULT_INCONCLUSIVE);
    ck_assert_int_eq(judge_occupied((struct run){.was_crowded = true}), RESULT_INCONCLUSIVE);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_counted_cap_need_only_suit_one_card);
    tcase_add_test(tests, an_occupation_that_others_disturbed_proves_nothing);
}
