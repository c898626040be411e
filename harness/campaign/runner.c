#include "harness/campaign/runner.h"

#include "common/clock.h"
#include "common/sizes.h"
#include "harness/files/output_files.h"
#include "harness/files/restore.h"
#include "harness/process/signals.h"
#include "harness/report/replay.h"
#include "harness/util/escape.h"
#include "harness/util/files.h"
#include "harness/verdict/judge.h"
#include "harness/verdict/piles.h"

#define SHORTEST_DERIVED_TIMEOUT (30 * SECOND)
#define SHORTEST_CHECK (8 * SECOND)
#define TIMEOUT_WITHOUT_BASELINE (600 * SECOND)
#define TIME_FOR_REPEATS (2 * SECOND)
#define TIME_OF_DISTURBANCE (1200 * MILLISECOND) /* This shows even in whole seconds. */
#define EXTRA_HOLD (3 * SECOND) /* Its first third is enough for four waits in vain. */
#define SPARE_OUTPUT (64 * MEBIBYTE)

enum {
    FEWEST_REPEATS = 2,
    MOST_REPEATS = 8,
    BASELINES_PER_TIMEOUT = 10,
    BASELINES_PER_CHECK = 4,
};

static uint64_t timeout_for(const struct plan *plan, const struct run *baseline)
{
    if (plan->timeout)
        return plan->timeout;
    if (!baseline)
        return plan->profile && !plan->server.ready.text ? 0 : TIMEOUT_WITHOUT_BASELINE;
    return max_u64((baseline->duration * BASELINES_PER_TIMEOUT / SECOND + 1) * SECOND,
                   SHORTEST_DERIVED_TIMEOUT);
}

/* Files need not be put back after a run with no faults and no baseline: that is the user's own. */
static bool follows_files(const struct runner *runner)
{
    const struct plan *plan = runner->campaign->plan;

    return plan->has_baseline || plan->rules.count || memory_is_limited(&plan->memory) ||
           runner->type == CAMPAIGN_SQUEEZE;
}

static uint64_t compared_output(const struct plan *plan, const struct run *baseline)
{
    if (!plan->has_baseline || !plan->expect.same_output)
        return 0;
    return baseline ? 2 * output_bytes(&baseline->out).size + SPARE_OUTPUT : UINT64_MAX;
}

/* Only the runs of such a plan are judged for races. */
static bool only_delays(const struct plan *plan)
{
    FOR_EACH (rule, plan->rules)
        if (!rule->per_call.delay)
            return false;
    return plan->rules.count && plan->has_baseline && !memory_is_limited(&plan->memory);
}

struct job runner_job(struct runner *runner, const struct plan *faults, const char *name)
{
    const struct plan *plan = faults ? faults : runner->campaign->plan;

    return (struct job){
        .command = runner->campaign->command,
        .plan = plan,
        .with_faults = faults != NULL,
        .quiet = runner->type != CAMPAIGN_SINGLE || runner->campaign->quiet,
        .timeout = faults || runner->baseline || plan->server.ready.text
                       ? timeout_for(plan, runner->baseline)
                       : plan->timeout,
        .with_debugger = faults && runner->campaign->with_debugger,
        .excuses_refusals = runner->type != CAMPAIGN_SINGLE || plan->server.excuses_new_faults,
        .keeps_order = only_delays(runner->campaign->plan) && !runner->needs_overlap,
        .searches_pointers = plan->has_baseline && plan->expect.leaks < LEAKS_STRICT,
        .baseline = runner->baseline,
        .compared_output = compared_output(plan, runner->baseline),
        .undo_folder = runner->undo.of_runs,
        .log_prefix = format("%s.%s", runner->prefix, name),
        .input = &runner->input,
        .catalog = runner->catalog,
        .gpu_helper = &runner->gpu_helper,
    };
}

/*
 * With no baseline, this is the user's only run. Its files stay, unless faults may have spoilt
 * them. A program that finishes under a cap has done its work.
 */
static bool settle_only_run(const struct undo *undo, const struct job *job, const struct run *run,
                            bool done, struct error *error)
{
    bool has_finished =
        run->ending.type == ENDED_BY_EXIT && run->ending.code == job->plan->baseline_code;
    uint64_t harmless = has_finished ? run_refusals(run) : 0;
    size_t count = 0;

    if (done && run_faults_fired(run) == harmless) {
        restore_nothing(undo->of_runs);
        return true;
    }
    if (!restore_overwritten(undo->of_runs, undo->keep, &count, error))
        return false;
    if (count)
        fprintf(
            stderr,
            "cufault: put back %s that the faulted run had changed; its versions are under %s\n",
            format_count(count, "file"), undo->keep);
    return true;
}

/* A first baseline that fails in order is made again, as the program may need its work to overlap.
 */
static bool has_failed_in_order(const struct job *job, const struct run *baseline)
{
    return job->keeps_order && !verdict_baseline_is_usable(job->plan, baseline);
}

/*
 * Reads the files that a run has changed into it, and then keeps them or puts them back. `done` is
 * whether the run was carried out to its end.
 */
static bool settle_files(const struct undo *undo, const struct job *job, struct run *run, bool done,
                         struct error *error)
{
    text_list logs = {0};

    /* Runs that go side by side share their log, which is carried out when all have ended. */
    if (!job->undo_folder || job->is_beside_others)
        return true;
    if (job->with_faults && !job->baseline)
        return settle_only_run(undo, job, run, done, error);
    if (run->forked)
        PUSH(logs, undo->of_fork_server);
    PUSH(logs, undo->of_runs);
    if (done)
        output_files_collect(&logs, job->baseline, run);
    if (job->baseline || !done || run->timed_out || has_failed_in_order(job, run))
        return undo_restore(undo, undo->of_runs, error);
    restore_nothing(undo->of_runs);
    return true;
}

static bool perform(struct runner *runner, const struct job *job, const struct run **result,
                    struct error *error)
{
    const text_list *listed_files = &job->plan->expect.same_files;
    text_list before = output_files_identify(listed_files);
    struct run *run = NEW(struct run);

    signals_catch();

    bool done = execute(job, run, error);
    if (done)
        output_files_read_listed(listed_files, &before, run);
    done = settle_files(&runner->undo, job, run, done, error) && done && signals_check(error);
    signals_restore();
    run->input_lost = (job->plan->has_baseline || runner->type != CAMPAIGN_SINGLE) &&
                      input_is_lost(&runner->input);
    *result = done ? run : NULL;
    return done;
}

static uint64_t count_allocations(const struct run *run)
{
    uint64_t count = 0;

    FOR_EACH (process, run->processes)
        FOR_EACH (site, process->sites)
            count += class_allocates((*site)->class) ? (*site)->calls : 0;
    return count;
}

/* Only the first two baselines show their output as they run. */
static bool perform_baseline(struct runner *runner, bool disturbs, const struct run **result,
                             struct error *error)
{
    unsigned number = ++runner->baselines_run;
    const char *name = number == 2 ? "second-baseline" : format("baseline-%u", number);
    struct job job = runner_job(runner, NULL, number == 1 ? "baseline" : name);

    job.quiet |= number > 2;
    job.counts_matches = number == 1 && job.plan->is_swept;
    if (disturbs && !runner->has_disturbed) {
        job.disturbance = TIME_OF_DISTURBANCE / max_u64(count_allocations(runner->baseline), 1) + 1;
        job.timeout += 2 * TIME_OF_DISTURBANCE;
        runner->has_disturbed = true;
    }
    if (!runner->campaign->quiet && number <= 2)
        fprintf(stderr, "cufault: %s run\n", number == 1 ? "baseline" : name);
    if (!runner->campaign->quiet && number == 3)
        fputs("cufault: more runs with no fault, to see what varies by itself\n", stderr);
    if (!perform(runner, &job, result, error))
        return false;
    if (number > 1 || !has_failed_in_order(&job, *result))
        return true;
    runner->needs_overlap = true;
    runner->baseline = NULL;
    runner->baselines_run = 0;
    return perform_baseline(runner, false, result, error);
}

static const char *replay_command(const struct campaign *campaign, const char *plan,
                                  const char *input)
{
    const char *out =
        same(campaign->out, DEFAULT_OUT) ? "" : format(" --out %s", shell_quote(campaign->out));
    const char *line = format(
        "%s run %s%s%s%s -- %s%s", shell_quote(campaign->self), *plan == '-' ? "./" : "",
        shell_quote(plan), campaign->plan->backend == BACKEND_SIM ? " --backend sim" : "", out,
        shell_line(campaign->command), input ? format(" < %s", shell_quote(input)) : "");

    return campaign->folder ? format("(cd %s && %s)", shell_quote(campaign->folder), line) : line;
}

/*
 * Returns a plan that also expects `value` in the output. A replay has no peer to compare with, so
 * it must be told the value that the peer printed.
 */
static const struct plan *expecting(const struct plan *plan, const char *value)
{
    const struct node *expect = node_get(plan->node, "expect");
    const struct node *given = node_get(expect, "stdout");
    struct node *patterns =
        given && given->type == NODE_LIST ? node_copy(given) : node_new(NODE_LIST);
    struct plan *copy = NEW(struct plan);
    text_list parts = {0};

    if (given && given->type == NODE_SCALAR)
        node_append(patterns, given);
    for (const char *c = value; *c; c++)
        PUSH(parts, format("%s%c", strchr("\\.[()*+?{|^$", *c) ? "\\" : "", *c));
    node_append(patterns, node_scalar(format("%s([^0-9]|$)", join(&parts, ""))));
    *copy = *plan;
    copy->node = node_with(plan->node, "expect", node_with(expect, "stdout", patterns));
    return copy;
}

/* A plan with no faults is inconclusive once the leak is fixed, but a profile passes. */
static const struct plan *as_profile(const struct plan *plan)
{
    struct plan *copy = NEW(struct plan);

    *copy = *plan;
    copy->profile = true;
    return copy;
}

static bool write_replay(const struct runner *runner, struct report *report, struct error *error)
{
    struct evidence evidence = report->evidence;

    if (report->verdict.adaptation.missed_value)
        evidence.plan = expecting(evidence.plan, report->verdict.adaptation.missed_value);
    if (runner->type == CAMPAIGN_MULTI_RUN && piles_to_search(evidence.plan, evidence.baseline))
        evidence.plan = as_profile(evidence.plan);

    const char *text = replay_plan_text(&evidence);
    const char *input = NULL;

    report->replay_plan = format("%s.yaml", out_folder_path(runner->campaign->out, text));
    if (!write_private_file(report->replay_plan, text, error))
        return false;
    /* Input may be large or private, so it is only kept for a run that is worth repeating. */
    if (report->verdict.result == RESULT_FAIL &&
        !input_save(&runner->input, runner->prefix, &input, error))
        return false;
    report->replay_command = replay_command(runner->campaign, report->replay_plan, input);
    return true;
}

bool runner_open(struct runner *runner, struct error *error)
{
    const struct campaign *campaign = runner->campaign;
    bool surveyed = runner->has_jobs || runner->type == CAMPAIGN_SQUEEZE ||
                    memory_caps_devices(&campaign->plan->memory);

    runner->catalog = site_catalog_new();
    runner->gpu_helper = NO_GPU_HELPER;
    if (!out_folder_make(campaign->out, error))
        return false;

    const char *identity =
        format("%s %s %s", node_to_yaml(campaign->plan->node), shell_line(campaign->command),
               campaign->variant ? campaign->variant : "");
    runner->prefix = out_folder_reserve(out_folder_path(campaign->out, identity), &runner->lock);
    if ((follows_files(runner) &&
         !undo_open(&runner->undo, campaign->out,
                    campaign->plan->has_baseline ? NULL : format("%s.files", runner->prefix),
                    error)) ||
        (surveyed &&
         !gpu_helper_start(&runner->gpu_helper, campaign->plan, runner->has_jobs, error)) ||
        !input_open(&runner->input, error))
        return false;
    if (campaign->with_debugger)
        input_withhold(&runner->input);
    return true;
}

bool runner_close(struct runner *runner, struct error *error)
{
    signals_catch();
    gpu_helper_dismiss(&runner->gpu_helper);

    bool done =
        undo_close(&runner->undo, error) && plan_check_patterns(runner->campaign->plan, error);
    if (runner->prefix)
        out_folder_release(runner->prefix, &runner->lock);
    signals_restore();
    return done;
}

bool runner_baseline(struct runner *runner, struct error *error)
{
    if (!runner->campaign->plan->has_baseline)
        return true;
    if (!perform_baseline(runner, false, &runner->baseline, error))
        return false;
    sharing_watch(&runner->undo.sharing, runner->baseline);
    return true;
}

bool runner_another_baseline(struct runner *runner, bool disturbs, const struct run **run,
                             struct error *error)
{
    bool was_disturbed = runner->has_disturbed;

    if (!perform_baseline(runner, disturbs, run, error))
        return false;
    /* A program with a time limit of its own may not bear being slowed down. */
    return was_disturbed == runner->has_disturbed ||
           verdict_baseline_is_usable(runner->campaign->plan, *run) ||
           perform_baseline(runner, false, run, error);
}

bool runner_may_repeat(const struct runner *runner, size_t count)
{
    return count < FEWEST_REPEATS ||
           (count < MOST_REPEATS && (count + 1) * runner->baseline->duration < TIME_FOR_REPEATS);
}

bool runner_stop_fork_server(struct runner *runner, struct fork_server *fork_server,
                             struct error *error)
{
    /* The fork server closes its files as it dies, which must not look like another's writing. */
    bool done = !runner->undo.root || undo_restore(&runner->undo, runner->undo.of_runs, error);

    fork_server_dismiss(fork_server);
    sharing_forget(&runner->undo.sharing);
    return done &&
           (!runner->undo.root || undo_restore(&runner->undo, runner->undo.of_fork_server, error));
}

struct evidence runner_evidence(const struct runner *runner)
{
    return (struct evidence){.plan = runner->campaign->plan,
                             .baseline = runner->baseline,
                             .campaign = runner->type,
                             .repeats = runner->repeats};
}

bool runner_repeat(struct runner *runner, struct job job, struct evidence *evidence,
                   struct error *error)
{
    job.timeout =
        min_u64(job.timeout, BASELINES_PER_CHECK * runner->baseline->duration + SHORTEST_CHECK);
    *evidence = runner_evidence(runner);
    return perform(runner, &job, &evidence->run, error);
}

const struct report *runner_reject(const struct runner *runner, const struct run *baseline)
{
    if (!baseline || verdict_baseline_is_usable(runner->campaign->plan, baseline))
        return NULL;

    struct report *report = NEW(struct report);
    *report = (struct report){runner->campaign->command, .evidence = runner_evidence(runner)};
    report->evidence.baseline = baseline;
    report->verdict = verdict_judge(&report->evidence);
    if (runner->baseline && baseline != runner->baseline)
        PUSH(report->verdict.inconclusive, "that was a later run with no fault, and the first one "
                                           "passed: the command cannot be repeated");
    return report;
}

static bool needs_disturbance(const struct verdict *verdict)
{
    FOR_EACH (finding, verdict->findings)
        if (finding_traits[finding->kind].chance == CHANCE_TIMING)
            return true;
    return false;
}

/*
 * Adds runs with no fault while those might explain a finding. A sweep or a stress does not do this
 * here, but once for all its runs. A squeeze keeps the repeats from one cap to the next.
 */
static bool repeat_while_uncertain(struct runner *runner, struct report *report,
                                   struct error *error)
{
    const struct plan *plan = runner->campaign->plan;
    const struct run *repeat = NULL;

    while (runner->type != CAMPAIGN_MULTI_RUN && report->verdict.wants_repeats &&
           report->verdict.findings.count &&
           (!repeat || (verdict_baseline_is_usable(plan, repeat) &&
                        runner_may_repeat(runner, runner->repeats.count)))) {
        if (!runner_another_baseline(runner, needs_disturbance(&report->verdict), &repeat, error))
            return false;
        PUSH(runner->repeats, repeat);
        report->evidence.repeats = runner->repeats;
        report->verdict = verdict_judge(&report->evidence);
    }
    return true;
}

/* Makes a run, and counts what differs in it as varying by itself, unless the program has failed.
 */
static bool add_comparison(struct runner *runner, struct job job, const char *name,
                           struct evidence *evidence, bool *has_failed, struct error *error)
{
    const struct run *run = NULL;
    run_list repeats = {0};

    job.log_prefix = format("%s-%s", job.log_prefix, name);
    if (!perform(runner, &job, &run, error))
        return false;
    *has_failed = !verdict_baseline_is_usable(job.plan, run);
    FOR_EACH (repeat, evidence->repeats)
        PUSH(repeats, *repeat);
    if (!*has_failed)
        PUSH(repeats, run);
    evidence->repeats = repeats;
    return true;
}

/*
 * Repeats the run with each delay spent on the host, before its call. That takes as long, and lets
 * nothing overtake. So what differs from the baseline there is due to the time, and is no race.
 *
 * In order, a program never finds its work unfinished. So one that has looked also gets a run with
 * no delay in which its calls do not wait.
 */
static bool make_control_runs(struct runner *runner, struct job job, struct report *report,
                              struct error *error)
{
    struct evidence *evidence = &report->evidence;
    struct job control = job;
    struct job overlapping = job;

    control.holds_host = true;
    overlapping.with_faults = overlapping.keeps_order = overlapping.with_debugger = false;
    if (!add_comparison(runner, control, "control", evidence, &evidence->control_has_failed,
                        error) ||
        (job.keeps_order && report->verdict.has_watched_work &&
         !add_comparison(runner, overlapping, "overlapping", evidence, &(bool){false}, error)))
        return false;
    report->verdict = verdict_judge(evidence);
    return true;
}

/*
 * The hold was too short for every other call to wait, so their work may have made the difference.
 * A race of the held work also shows under a longer hold. If that run passes, it takes this one's
 * place.
 */
static bool try_longer_hold(struct runner *runner, struct job job, struct report *report,
                            struct error *error)
{
    struct evidence evidence = report->evidence;

    job.extra_hold = EXTRA_HOLD;
    job.with_debugger = false;
    job.log_prefix = format("%s-longer", job.log_prefix);
    if (!perform(runner, &job, &evidence.run, error))
        return false;

    struct verdict verdict = verdict_judge(&evidence);
    if (verdict.result == RESULT_PASS && !verdict.has_minded_delay) {
        report->evidence = evidence;
        report->verdict = verdict;
    }
    return true;
}

bool runner_try(struct runner *runner, struct job job, const struct run *peer,
                struct report *report, struct error *error)
{
    struct evidence *evidence = &report->evidence;

    *report = (struct report){runner->campaign->command, .evidence = runner_evidence(runner)};
    evidence->plan = job.plan;
    evidence->peer = peer;
    if (!perform(runner, &job, &evidence->run, error))
        return false;
    report->verdict = verdict_judge(evidence);
    return repeat_while_uncertain(runner, report, error) &&
           (!report->verdict.wants_control || make_control_runs(runner, job, report, error)) &&
           (!report->verdict.wants_longer_hold || try_longer_hold(runner, job, report, error)) &&
           plan_check_patterns(job.plan, error) && write_replay(runner, report, error);
}
