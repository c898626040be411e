/* inject/ledger/triggers.c, on rules compiled from plans. */
#include "inject/ledger/triggers.h"

#include <string.h>

#include "harness/plan/plan.h"
#include "tests/unit/unit.h"

static uint64_t clock_time;

static uint64_t elapsed(void)
{
    return clock_time;
}

static struct state_plan compiled;
static struct rule_tally tallies[MAX_RULES];
static struct triggers triggers = {.plan = &compiled, .tallies = tallies, .elapsed = elapsed};
static struct rule_set all_rules;
static struct attempt attempt = {.rules = &all_rules, .size = 100};

static void load(const char *rules)
{
    const char *text = format("faults: [%s]", rules);
    struct plan plan;
    struct error error;

    ck_assert_msg(plan_parse("p", text, strlen(text), &plan, &error), "%s", error.message);
    plan_compile(&plan, true, &compiled);
    memset(&all_rules, 0xff, sizeof all_rules);
}

/* Makes `count` calls. Each gives the number of the rule that failed it, or a dot. */
static const char *play(size_t count)
{
    char *result = allocate(count + 1);

    for (size_t i = 0; i < count; i++) {
        attempt.identity++;
        int rule = triggers_decide(&triggers, &attempt);
        result[i] = (char)(rule == NO_RULE ? '.' : '1' + rule);
    }
    return result;
}

static const struct {
    const char *rules, *result;
} series[] = {
    {"{call: alloc}", "1....."},
    {"{call: alloc, nth: 2, times: 3}", ".111.."},
    {"{call: alloc, nth: 5, times: forever}", "....11"},
    {"{call: alloc, occurrences: [1, 3-4, 6-forever]}", "1.11.1"},
    {"{call: alloc, times: 2}, {call: alloc, nth: 2, times: 2}", "112..."},
    {"{call: alloc, min_size: 100, max_size: 100}", "1....."},
    {"{call: alloc, min_size: 101}, {call: alloc, max_size: 99}", "......"},
    {"{call: alloc, device: 1}", "......"},
    {"{call: alloc, after: 'fault:a', nth: 2}, {call: alloc, id: a, nth: 3}", "..2.1."},
    {"{call: alloc, id: a, nth: 2, times: forever, until: 'fault:a'}", ".1...."},
};

START_TEST(fails_the_right_calls)
{
    load(series[_i].rules);
    ck_assert_str_eq(play(6), series[_i].result);
}
END_TEST

START_TEST(tallies_tell_shadowed_from_unreached)
{
    load("{call: alloc}, {call: alloc}, {call: alloc, nth: 9}");
    play(3);
    ck_assert(tallies[0].fired == 1 && tallies[0].shadowed == 0);
    ck_assert(tallies[1].fired == 0 && tallies[1].shadowed == 1);
    ck_assert(tallies[2].matched == 3 && tallies[2].shadowed == 0);
}
END_TEST

START_TEST(until_is_ignored_before_after)
{
    load("{call: alloc, times: forever, after: 'mark:go', until: 'call:cudaFree'}");
    triggers_on_call(&triggers, CALL_cuMemFree_v2);
    triggers_on_mark(&triggers, "going");
    ck_assert_str_eq(play(1), ".");
    triggers_on_mark(&triggers, "go");
    ck_assert_str_eq(play(2), "11");
    triggers_on_call(&triggers, CALL_cuMemFree_v2);
    ck_assert_str_eq(play(1), ".");
}
END_TEST

START_TEST(durations_make_a_window)
{
    load("{call: alloc, times: forever, after: 1us, until: 2us}");
    clock_time = 999;
    ck_assert_str_eq(play(1), ".");
    clock_time = 1000;
    ck_assert_str_eq(play(1), "1");
    clock_time = 2000;
    ck_assert_str_eq(play(1), ".");
}
END_TEST

START_TEST(a_child_counts_afresh_but_keeps_events)
{
    load("{call: alloc, nth: 2, after: 'mark:go'}");
    triggers_on_mark(&triggers, "go");
    ck_assert_str_eq(play(3), ".1.");
    triggers_on_fork(&triggers);
    ck_assert_str_eq(play(3), ".1.");
}
END_TEST

START_TEST(probability_is_met)
{
    load("{call: alloc, probability: 0.1}");
    play(100000);
    ck_assert_uint_gt(tallies[0].fired, 9600);
    ck_assert_uint_lt(tallies[0].fired, 10400);
}
END_TEST

void add_tests(TCase *tests)
{
    ADD_TABLE_TEST(tests, fails_the_right_calls, series);
    tcase_add_test(tests, tallies_tell_shadowed_from_unreached);
    tcase_add_test(tests, until_is_ignored_before_after);
    tcase_add_test(tests, durations_make_a_window);
    tcase_add_test(tests, a_child_counts_afresh_but_keeps_events);
    tcase_add_test(tests, probability_is_met);
}
