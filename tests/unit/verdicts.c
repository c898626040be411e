/* Verdicts on made-up evidence, for the cases that the simulated device cannot produce. */
#include <signal.h>

#include "harness/verdict/finding_key.h"
#include "harness/verdict/judge.h"
#include "tests/unit/stacks.h"
#include "tests/unit/unit.h"

#define TORCH "c10::alloc_block@libc10_cuda.so _PyEval_EvalFrameDefault@python3 step@train.py#7"

static struct run baseline, again, run;
static const char *expect = "{}";

static struct process *add_process(struct run *to, const char *name, struct ending ending)
{
    PUSH(to->processes, (struct process){.name = name,
                                         .rank = NO_RANK,
                                         .used_cuda = true,
                                         .main_returned = true,
                                         .ending = ending});
    return &to->processes.items[to->processes.count - 1];
}

/* In the run's newest process. */
static struct site *leave(struct run *in, const char *frames, uint64_t count, uint64_t bytes)
{
    struct site *site = NEW(struct site);

    *site = (struct site){.call = CALL_cuMemAlloc_v2, .stack = stack_of(frames), .calls = 1};
    site->totals.left = (struct amount){count, bytes};
    PUSH(in->processes.items[in->processes.count - 1].sites, site);
    return site;
}

static void start(void)
{
    add_process(&baseline, "app", (struct ending){0});
    add_process(&again, "app", (struct ending){0});
    add_process(&run, "app", (struct ending){0});
    PUSH(run.rules, (struct rule_counts){.matched = 1, .fired = 1});
}

static struct verdict judge(void)
{
    const char *text = format("faults: [{call: alloc}]\nexpect: %s", expect);
    struct plan *plan = NEW(struct plan);
    struct error error;

    ck_assert(plan_parse("p", text, strlen(text), plan, &error));
    struct evidence evidence = {plan, &baseline, &run, .campaign = CAMPAIGN_SINGLE};
    if (again.out.text)
        PUSH(evidence.repeats, &again);
    return verdict_judge(&evidence);
}

START_TEST(a_larger_cache_is_a_note)
{
    leave(&baseline, TORCH, 1, 100);
    leave(&run, TORCH, 9, 900);
    expect = "{leaks: strict}";

    struct verdict verdict = judge();
    ck_assert(verdict.result == RESULT_PASS && verdict.notes.count == 1);
    ck_assert_int_eq(verdict.notes.items[0].kind, NOTE_CACHE);
    ck_assert_uint_eq(verdict.notes.items[0].bytes, 900);
}
END_TEST

START_TEST(what_a_library_keeps_is_named_as_its_own)
{
    leave(&run, "@libcufft.so.12 main@a.c#1", 1, 2048);

    struct verdict verdict = judge();
    ck_assert_int_eq(verdict.result, RESULT_PASS);
    ck_assert_str_eq(verdict.notes.items[0].message,
                     "cuFFT holds 2 KiB in 1 block (baseline: 0 bytes)");
}
END_TEST

START_TEST(python_is_only_judged_when_it_recovers)
{
    leave(&run, "my_op@ext.so _PyEval_EvalFrameDefault@python3", 1, 100);
    ck_assert_int_eq(judge().result, RESULT_FAIL);

    expect = "{outcome: clean-error}";
    run.ending.code = run.processes.items[0].ending.code = 1;
    ck_assert_int_eq(judge().result, RESULT_PASS);
}
END_TEST

START_TEST(a_moved_block_offsets_only_its_own_size)
{
    leave(&baseline, "f@a.c#1", 1, 100);
    leave(&run, "f@a.c#1", 0, 0)->faults.count = 1;
    leave(&run, "f@a.c#2", 3, 300)->totals.after_failure = (struct amount){3, 300};

    struct verdict verdict = judge();
    ck_assert_uint_eq(verdict.findings.count, 1);
    ck_assert(verdict.findings.items[0].bytes == 200 && verdict.findings.items[0].count == 2);
}
END_TEST

START_TEST(a_site_that_was_merely_skipped_offsets_nothing)
{
    leave(&baseline, "f@a.c#1", 1, 100);
    leave(&run, "f@a.c#2", 1, 100)->totals.after_failure = (struct amount){1, 100};
    ck_assert_int_eq(judge().result, RESULT_FAIL);
}
END_TEST

START_TEST(a_block_that_came_out_smaller_offsets_nothing)
{
    leave(&baseline, "in@a.c#1", 1, 64);
    leave(&baseline, "out@a.c#2", 1, 64);
    leave(&run, "in@a.c#1", 2, 96)->totals.after_failure = (struct amount){1, 32};
    leave(&run, "out@a.c#2", 1, 32)->faults.count = 1;
    ck_assert_int_eq(judge().result, RESULT_FAIL);
}
END_TEST

START_TEST(a_table_that_another_thread_made_first_is_the_same_table)
{
    leave(&baseline, "table@a.c#1 reader@a.c#5", 1, 100);
    leave(&run, "table@a.c#1 writer@a.c#9", 1, 100);
    ck_assert_int_eq(judge().result, RESULT_PASS);

    /* If the baseline makes and frees one there too, the line is only a shared wrapper. */
    leave(&baseline, "table@a.c#1 writer@a.c#9", 0, 0);
    ck_assert_int_eq(judge().result, RESULT_FAIL);
}
END_TEST

START_TEST(a_cache_that_was_evicted_and_built_again_is_noted)
{
    leave(&baseline, "start@a.c#1", 1, 100);
    leave(&run, "start@a.c#1", 0, 0);
    leave(&run, "restore@a.c#7", 1, 100)->totals.after_failure = (struct amount){1, 100};

    struct verdict verdict = judge();
    ck_assert(verdict.result == RESULT_PASS && verdict.notes.count == 1);
    ck_assert_str_eq(verdict.notes.items[0].message, "100 bytes in 1 block, not counted as a leak");
}
END_TEST

START_TEST(more_bad_ends_than_in_the_baseline_count)
{
    add_process(&baseline, "worker", (struct ending){ENDED_UNSEEN, 0});
    add_process(&run, "worker", (struct ending){ENDED_UNSEEN, 0});
    ck_assert(verdict_baseline_is_usable(NEW(struct plan), &baseline));
    ck_assert_int_eq(judge().result, RESULT_PASS);
    add_process(&run, "worker", (struct ending){ENDED_UNSEEN, 0});
    ck_assert_int_eq(judge().outcome, OUTCOME_CRASH);
}
END_TEST

/* In a stripped program with the static runtime, every stack starts at the same address. */
static struct site *leave_from(struct run *in, uint64_t caller)
{
    struct site *site = leave(in, "@app @app", 1, 100);

    site->stack.frames.items[1].offset = caller;
    return site;
}

START_TEST(callers_without_names_are_told_apart)
{
    leave_from(&baseline, 10);
    leave_from(&run, 10);
    const struct site *leaked = leave_from(&run, 20);

    struct verdict verdict = judge();
    ck_assert_uint_eq(verdict.findings.count, 1);
    ck_assert_ptr_eq(verdict.findings.items[0].stack, &leaked->stack);
}
END_TEST

START_TEST(a_cache_that_shrank_excuses_no_leak)
{
    leave(&baseline, TORCH, 1, 1000);
    leave(&run, TORCH, 0, 0)->faults.count = 1;
    leave(&run, "my_op@ext.so", 1, 100)->totals.after_failure = (struct amount){1, 100};
    ck_assert_int_eq(judge().result, RESULT_FAIL);
}
END_TEST

START_TEST(a_restarted_worker_keeps_what_workers_keep)
{
    leave(&baseline, "f@a.c#1", 1, 100);
    leave(&run, "f@a.c#1", 1, 100);
    add_process(&run, "app", (struct ending){0});
    struct site *site = leave(&run, "f@a.c#1", 1, 100);
    ck_assert_int_eq(judge().result, RESULT_PASS);

    site->totals.left = (struct amount){2, 200};
    ck_assert_int_eq(judge().result, RESULT_FAIL);
}
END_TEST

static const struct {
    struct ending ending;
    bool used_cuda, in_baseline_too;
    enum outcome outcome;
} children[] = {
    {{ENDED_UNSEEN, 0}, true, false, OUTCOME_CRASH},
    {{ENDED_UNSEEN, 0}, false, false, OUTCOME_RECOVERED},
    {{ENDED_BY_SIGNAL, SIGTERM}, true, false, OUTCOME_RECOVERED},
    {{ENDED_BY_SIGNAL, SIGSEGV}, false, false, OUTCOME_CRASH},
    {{ENDED_BY_SIGNAL, SIGSEGV}, false, true, OUTCOME_RECOVERED},
    {{ENDED_BY_EXIT, 1}, true, false, OUTCOME_CLEAN_ERROR},
    {{ENDED_BY_EXIT, 1}, true, true, OUTCOME_RECOVERED},
    {{ENDED_BY_EXIT, 1}, false, false, OUTCOME_RECOVERED},
};

START_TEST(weighs_the_end_of_a_child)
{
    add_process(&run, "child", children[_i].ending)->used_cuda = children[_i].used_cuda;
    if (children[_i].in_baseline_too)
        add_process(&baseline, "child", children[_i].ending);
    ck_assert_int_eq(judge().outcome, children[_i].outcome);
}
END_TEST

static const struct {
    char *first, *second, *faulted;
    uint64_t missing;
} outputs[] = {
    {"a\nb\n", "a\nb\n", "b\nextra\na", 0},  {"a\na\n", "a\na\n", "a\n", 1},
    {"t1\nok\n", "t2\nok\n", "t3\nok\n", 0}, {"t1\nok\n", "t2\nok\n", "t3\nokay\n", 1},
    {"a\n\nb\n", "a\n\nb\n", "", 2},
};

START_TEST(compares_output)
{
    baseline.out = (struct output){.text = outputs[_i].first, .size = strlen(outputs[_i].first)};
    again.out = (struct output){.text = outputs[_i].second, .size = strlen(outputs[_i].second)};
    run.out = (struct output){.text = outputs[_i].faulted, .size = strlen(outputs[_i].faulted)};

    struct verdict verdict = judge();
    ck_assert_uint_eq(verdict.findings.count ? verdict.findings.items[0].count : 0,
                      outputs[_i].missing);
}
END_TEST

START_TEST(incomplete_records_give_neither_a_pass_nor_a_leak)
{
    leave(&run, "f@a.c#1", 1, 100);
    (_i ? &baseline : &run)->gaps = GAP_RECORDS;
    ck_assert_int_eq(judge().result, RESULT_INCONCLUSIVE);
}
END_TEST

START_TEST(a_key_does_not_depend_on_the_message)
{
    expect = "{stdout: [done 1, done 2]}";

    struct verdict verdict = judge();
    struct evidence evidence = {.baseline = &baseline, .run = &run};
    const struct finding_key *keys = finding_keys(&evidence, &verdict);
    ck_assert_uint_eq(verdict.findings.count, 2);
    ck_assert_str_ne(keys[0].cause, keys[1].cause);

    verdict.findings.items[0].message = "in other words";
    ck_assert_str_eq(finding_keys(&evidence, &verdict)->cause, keys[0].cause);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, start, NULL);
    tcase_add_test(tests, a_larger_cache_is_a_note);
    tcase_add_test(tests, what_a_library_keeps_is_named_as_its_own);
    tcase_add_test(tests, python_is_only_judged_when_it_recovers);
    tcase_add_test(tests, a_moved_block_offsets_only_its_own_size);
    tcase_add_test(tests, a_site_that_was_merely_skipped_offsets_nothing);
    tcase_add_test(tests, a_block_that_came_out_smaller_offsets_nothing);
    tcase_add_test(tests, a_table_that_another_thread_made_first_is_the_same_table);
    tcase_add_test(tests, a_cache_that_was_evicted_and_built_again_is_noted);
    tcase_add_test(tests, more_bad_ends_than_in_the_baseline_count);
    tcase_add_test(tests, callers_without_names_are_told_apart);
    tcase_add_test(tests, a_cache_that_shrank_excuses_no_leak);
    tcase_add_test(tests, a_restarted_worker_keeps_what_workers_keep);
    tcase_add_test(tests, a_key_does_not_depend_on_the_message);
    ADD_TABLE_TEST(tests, weighs_the_end_of_a_child, children);
    ADD_TABLE_TEST(tests, compares_output, outputs);
    tcase_add_loop_test(tests, incomplete_records_give_neither_a_pass_nor_a_leak, 0, 2);
}
