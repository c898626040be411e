#include "harness/campaign/runner.h"

#include "common/clock.h"
#include "common/sizes.h"
#include "harness/files/output_files.h"
#include "harness/files/restore.h"
#include "harness/process/signals.h"
#include "harness/util/escape.h"
#include "harness/verdict/judge.h"

#define SHORTEST_DERIVED_TIMEOUT (30 * SECOND)
#define SHORTEST_CHECK (8 * SECOND)
#define TIMEOUT_WITHOUT_BASELINE (600 * SECOND)
#define TIME_FOR_REPEATS (2 * SECOND)
#define TIME_OF_DISTURBANCE (1200 * MILLISECOND) /* This shows even in whole seconds. */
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

bool runner_perform(struct runner *runner, const struct job *job, const struct run **result,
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
    if (!runner_perform(runner, &job, result, error))
        return false;
    if (number > 1 || !has_failed_in_order(&job, *result))
        return true;
    runner->needs_overlap = true;
    runner->baseline = NULL;
    runner->baselines_run = 0;
    return perform_baseline(runner, false, result, error);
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
    return runner_perform(runner, &job, &evidence->run, error);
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
