#include "harness/campaign/faulted_run.h"

#include "common/clock.h"
#include "common/sizes.h"
#include "harness/report/replay.h"
#include "harness/util/escape.h"
#include "harness/util/files.h"
#include "harness/verdict/judge.h"
#include "harness/verdict/piles.h"

#define EXTRA_HOLD (3 * SECOND)  /* Its first third is enough for four waits in vain. */
#define SHORTEST_REPRIEVE SECOND /* The injector knows of any sleep that is longer. */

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
    if (!runner_perform(runner, &job, &run, error))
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
    if (!runner_perform(runner, &job, &evidence.run, error))
        return false;

    struct verdict verdict = verdict_judge(&evidence);
    if (verdict.result == RESULT_PASS && !verdict.has_minded_delay) {
        report->evidence = evidence;
        report->verdict = verdict;
    }
    return true;
}

/* Returns a time that is longer than any gap between the tries of the run's retry loops. */
static uint64_t reprieve_for(const struct run *run)
{
    uint64_t reprieve = SHORTEST_REPRIEVE;

    FOR_EACH (process, run->processes) {
        const struct site *loop = process_retried_site(process);

        if (loop && process_was_stopped(process))
            reprieve =
                max_u64(reprieve, sub_sat(process->ended_at, site_extremes(loop).first_time));
    }
    return reprieve;
}

/*
 * Repeats the run with each signal that would end a worker held back while calls keep failing. If
 * they fail until the timeout, that run is a hang like any other, and takes this one's place.
 */
static bool try_reprieve(struct runner *runner, struct job job, struct report *report,
                         struct error *error)
{
    struct evidence *evidence = &report->evidence;
    const struct run *run = NULL;

    if (!job.quiet)
        fputs("cufault: another faulted run, to see whether a worker's retries end\n", stderr);
    job.reprieve = reprieve_for(evidence->run);
    job.timeout += 2 * job.reprieve;
    job.quiet = true;
    job.with_debugger = false;
    job.log_prefix = format("%s-reprieved", job.log_prefix);
    if (!runner_perform(runner, &job, &run, error))
        return false;
    if (run->timed_out)
        evidence->run = run;
    else
        evidence->retries_end = run_held_a_signal(run);
    report->verdict = verdict_judge(evidence);
    return true;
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

bool faulted_run_try(struct runner *runner, struct job job, const struct run *peer,
                     struct report *report, struct error *error)
{
    struct evidence *evidence = &report->evidence;

    *report = (struct report){runner->campaign->command, .evidence = runner_evidence(runner)};
    evidence->plan = job.plan;
    evidence->peer = peer;
    if (!runner_perform(runner, &job, &evidence->run, error))
        return false;
    report->verdict = verdict_judge(evidence);
    return (!report->verdict.wants_reprieve || try_reprieve(runner, job, report, error)) &&
           repeat_while_uncertain(runner, report, error) &&
           (!report->verdict.wants_control || make_control_runs(runner, job, report, error)) &&
           (!report->verdict.wants_longer_hold || try_longer_hold(runner, job, report, error)) &&
           plan_check_patterns(job.plan, error) && write_replay(runner, report, error);
}
