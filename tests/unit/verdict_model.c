/*
 * Random runs are judged, and compared with a model of docs/verdicts.md. A run is a launcher and
 * its workers, whose blocks never move, and to which nothing points. The model adds up one table.
 */
#include <signal.h>

#include "harness/verdict/judge.h"
#include "tests/unit/chance.h"
#include "tests/unit/stacks.h"
#include "tests/unit/unit.h"

enum {
    WORKERS = 3,
    OWN_SITES = 3,
    SITES = OWN_SITES + 2, /* then a cache's and a library's */
};

static const char *const stacks[SITES] = {
    "f@a.c#1 main@a.c#9", "g@a.c#2 main@a.c#9", "h@a.c#3 main@a.c#9",
    "c10::alloc_block@libc10_cuda.so main@a.c#9", "@libcufft.so.12 main@a.c#9"};

static const struct fate {
    struct ending ending;
    enum outcome of_launcher, of_worker;
} fates[] = {
    {{ENDED_BY_EXIT, 0}, OUTCOME_RECOVERED, OUTCOME_RECOVERED},
    {{ENDED_BY_EXIT, 1}, OUTCOME_CLEAN_ERROR, OUTCOME_CLEAN_ERROR},
    {{ENDED_BY_SIGNAL, SIGABRT}, OUTCOME_ABORT, OUTCOME_ABORT},
    {{ENDED_BY_SIGNAL, SIGSEGV}, OUTCOME_CRASH, OUTCOME_CRASH},
    {{ENDED_BY_SIGNAL, SIGTERM}, OUTCOME_CRASH, OUTCOME_RECOVERED},
};

struct worker {
    const struct fate *fate;
    bool main_returned, frees_twice;
    uint64_t usual[SITES], left[SITES]; /* blocks of 1 KiB */
};

struct story {
    const struct fate *fate;
    struct worker workers[WORKERS];
    int worker_count;
    bool timed_out, fired, is_incomplete, loses_a_line;
    unsigned expected; /* a bit for each outcome */
    enum leak_mode leaks;
    bool accepts_leaks;
};

struct ruling {
    enum result result;
    enum outcome outcome;
    uint64_t leaked, outcomes, misuses, wrong_outputs;
};

static const struct fate *invent_fate(void)
{
    return &fates[one_in(4) ? below(COUNT_OF(fates)) : 0];
}

static struct story invent_story(void)
{
    struct story story = {.fate = invent_fate()};

    story.worker_count = 1 + below(WORKERS);
    for (struct worker *each = story.workers; each < story.workers + story.worker_count; each++) {
        each->fate = invent_fate();
        each->main_returned = one_in(2);
        each->frees_twice = one_in(20);
        for (int site = 0; site < SITES; site++) {
            each->usual[site] = one_in(4) ? (uint64_t)below(3) : 0;
            each->left[site] = one_in(8) ? (uint64_t)below(4) : each->usual[site];
        }
    }
    story.timed_out = one_in(20);
    story.fired = !one_in(8);
    story.is_incomplete = one_in(10);
    story.loses_a_line = one_in(10);
    story.expected = one_in(2) ? 3 : 1 + (unsigned)below((1 << OUTCOME_COUNT) - 1);
    story.leaks = (enum leak_mode)below(LEAKS_IGNORE + 1);
    story.accepts_leaks = one_in(6);
    return story;
}

static uint64_t model_leak(const struct story *story, const struct worker *worker,
                           enum outcome outcome)
{
    bool is_judged =
        !story->is_incomplete && worker->fate->ending.type == ENDED_BY_EXIT &&
        (outcome == OUTCOME_RECOVERED ||
         (outcome == OUTCOME_CLEAN_ERROR && (story->leaks != LEAKS_AUTO || worker->main_returned)));
    uint64_t blocks = 0;

    for (int site = 0; site < OWN_SITES; site++) {
        uint64_t left = is_judged ? worker->left[site] : 0;
        uint64_t usual = worker->usual[site];

        if (story->leaks == LEAKS_STRICT)
            blocks += left ? left : usual;
        else if (story->leaks != LEAKS_IGNORE && left > usual)
            blocks += left - usual;
    }
    return story->accepts_leaks ? 0 : blocks << 10;
}

static struct ruling model(const struct story *story)
{
    const struct worker *end = story->workers + story->worker_count;
    struct ruling ruling = {.outcome = story->timed_out ? OUTCOME_HANG : story->fate->of_launcher};

    for (const struct worker *each = story->workers; each < end; each++)
        if (each->fate->of_worker > ruling.outcome)
            ruling.outcome = each->fate->of_worker;
    for (const struct worker *each = story->workers; each < end; each++) {
        ruling.leaked += model_leak(story, each, ruling.outcome);
        ruling.misuses += each->frees_twice;
    }
    ruling.outcomes = !(story->expected >> ruling.outcome & 1);
    ruling.wrong_outputs = story->loses_a_line && !story->timed_out && story->fate == fates;
    if (ruling.leaked || ruling.outcomes || ruling.misuses || ruling.wrong_outputs)
        ruling.result = RESULT_FAIL;
    else if (!story->fired || story->is_incomplete)
        ruling.result = RESULT_INCONCLUSIVE;
    return ruling;
}

static struct process stage_worker(const struct worker *worker, int rank, bool is_faulted)
{
    struct process process = {.name = "worker",
                              .rank = rank,
                              .used_cuda = true,
                              .main_returned = !is_faulted || worker->main_returned,
                              .ending = (is_faulted ? worker->fate : fates)->ending};
    int first = below(SITES);

    for (int i = 0; i < SITES; i++) {
        int index = (first + i) % SITES;
        uint64_t blocks = (is_faulted ? worker->left : worker->usual)[index];
        struct site *site = NEW(struct site);

        *site = (struct site){.call = CALL_cuMemAlloc_v2,
                              .library_call = CALL_COUNT,
                              .stack = stack_of(stacks[index]),
                              .calls = 4,
                              .totals.left = {blocks, blocks << 10}};
        /* The library's call fails below the same call of `main`, so no block is main's own. */
        site->real_failures = is_faulted && index == SITES - 1;
        PUSH(process.sites, site);
        if (!index && is_faulted && worker->frees_twice)
            PUSH(process.misuses, (struct misuse){MISUSE_DOUBLE_FREE, site, site, site, 1024, 1});
    }
    return process;
}

/* Processes and sites come in any order. */
static struct run *stage(const struct story *story, bool is_faulted)
{
    struct run *run = NEW(struct run);
    int first = below(story->worker_count);

    run->ending = (is_faulted ? story->fate : fates)->ending;
    run->timed_out = is_faulted && story->timed_out;
    run->out.text = format("%s", !is_faulted           ? "a\nb\n"
                                 : story->loses_a_line ? "a\n"
                                                       : "b\nc\na\n");
    run->out.size = strlen(run->out.text);
    PUSH(run->rules, (struct rule_counts){.matched = 1, .fired = is_faulted && story->fired});
    for (int i = 0; i < story->worker_count; i++) {
        int rank = (first + i) % story->worker_count;
        PUSH(run->processes, stage_worker(&story->workers[rank], rank, is_faulted));
    }
    return run;
}

static struct plan *stage_plan(const struct story *story)
{
    struct plan *plan = NEW(struct plan);
    text_list outcomes = {0};
    struct error error;

    for (enum outcome outcome = 0; outcome < OUTCOME_COUNT; outcome++)
        if (story->expected >> outcome & 1)
            PUSH(outcomes, outcome_names[outcome]);

    const char *text = format("faults: [{call: alloc}]\nexpect: {outcome: [%s], leaks: %s}\n%s",
                              join(&outcomes, ", "), leak_mode_names[story->leaks],
                              story->accepts_leaks ? "accept: [{kind: leak, reason: r}]" : "");
    ck_assert_msg(plan_parse("p", text, strlen(text), plan, &error), "%s", error.message);
    return plan;
}

static struct ruling judge(const struct story *story)
{
    struct run *baseline = stage(story, false);
    struct run *run = stage(story, true);

    (one_in(2) ? baseline : run)->gaps = story->is_incomplete ? GAP_RECORDS : 0;

    struct verdict verdict =
        verdict_judge(&(struct evidence){stage_plan(story), baseline, .run = run});
    struct ruling ruling = {verdict.result, verdict.outcome, .leaked = 0};
    FOR_EACH (finding, verdict.findings) {
        ruling.leaked += finding->kind == FINDING_LEAK ? finding->bytes : 0;
        ruling.outcomes += finding->kind == FINDING_OUTCOME;
        ruling.misuses += finding->kind == FINDING_MISUSE ? finding->count : 0;
        ruling.wrong_outputs += finding->kind == FINDING_WRONG_OUTPUT;
    }
    return ruling;
}

static const char *text_of(struct ruling ruling)
{
    return format("%s, %s, %" PRIu64 " bytes leaked; %" PRIu64 " outcome, %" PRIu64
                  " misuse, %" PRIu64 " wrong-output",
                  result_names[ruling.result], outcome_names[ruling.outcome], ruling.leaked,
                  ruling.outcomes, ruling.misuses, ruling.wrong_outputs);
}

START_TEST(verdicts_agree_with_the_model)
{
    uint64_t results[RESULT_INCONCLUSIVE + 1] = {0};

    for (uint64_t seed = 0; seed < seed_count(); seed++, release_memory()) {
        chance = seed;

        struct story story = invent_story();
        const char *expected = text_of(model(&story));
        const char *actual = text_of(judge(&story));
        ck_assert_msg(same(actual, expected), "seed %" PRIu64 ": %s, not %s", seed, actual,
                      expected);
        results[model(&story).result]++;
    }
    for (size_t i = 0; i < COUNT_OF(results); i++)
        ck_assert_uint_gt(results[i], seed_count() / 25);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, verdicts_agree_with_the_model);
}
