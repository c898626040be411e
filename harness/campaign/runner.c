#include "harness/campaign/runner.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/sizes.h"
#include "harness/process/execute.h"
#include "harness/process/products.h"
#include "harness/report/replay.h"
#include "harness/util/escape.h"
#include "harness/util/files.h"
#include "harness/verdict/judge.h"

#define SHORTEST_DERIVED_TIMEOUT (30 * SECOND)
#define SHORTEST_CHECK (8 * SECOND)
#define TIMEOUT_WITHOUT_BASELINE (600 * SECOND)

enum {
    BASELINES_PER_TIMEOUT = 10,
    BASELINES_PER_CHECK = 4,
};

/* Named by content, so that files of different campaigns never replace each other. */
static const char *path_for(const struct campaign *campaign, const char *content)
{
    const char *slash = campaign->out[strlen(campaign->out) - 1] == '/' ? "" : "/";

    return format("%s%s%s", campaign->out, slash, format_hash(content) + 8);
}

static const char *log_prefix(const struct campaign *campaign)
{
    const struct plan *plan = campaign->plan;

    return path_for(campaign, format("%s %d %" PRIu64 " %" PRIu64 " %" PRIu64 " %d %s %s%s",
                                     node_to_yaml(plan->node), plan->backend, plan->seed,
                                     plan->memory.cap.bytes, plan->timeout, plan->no_cache,
                                     plan->iteration_text ? plan->iteration_text : "",
                                     shell_line(campaign->command),
                                     campaign->variant ? campaign->variant : ""));
}

static uint64_t timeout_for(const struct plan *plan, const struct run *baseline)
{
    if (plan->timeout)
        return plan->timeout;
    if (!baseline)
        return plan->profile && !plan->server.ready.text ? 0 : TIMEOUT_WITHOUT_BASELINE;

    uint64_t derived = (baseline->duration * BASELINES_PER_TIMEOUT / SECOND + 1) * SECOND;
    return derived > SHORTEST_DERIVED_TIMEOUT ? derived : SHORTEST_DERIVED_TIMEOUT;
}

/* `faults` is NULL for a run with none. */
static struct job job_for(struct runner *runner, const struct plan *faults, const char *name)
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
        .log_prefix = format("%s.%s", runner->files.prefix, name),
        .input = &runner->input,
        .symbolizer = runner->symbolizer,
        .tenant = &runner->tenant,
    };
}

static bool perform(struct runner *runner, const struct job *job, const struct run **result,
                    struct error *error)
{
    const text_list *products = &job->plan->expect.same_files;
    text_list before = products_before(products);
    struct run *run = NEW(struct run);

    if (!execute(job, run, error))
        return false;
    products_after(products, &before, run);
    run->input_lost = (job->plan->has_baseline || runner->type != CAMPAIGN_SINGLE) &&
                      input_is_lost(&runner->input);
    *result = run;
    return true;
}

static bool perform_baseline(struct runner *runner, const char *name, const struct run **result,
                             struct error *error)
{
    struct job job = job_for(runner, NULL, name);

    if (!runner->campaign->quiet)
        fprintf(stderr, "cufault: %s run\n", name);
    return perform(runner, &job, result, error);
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

static bool write_replay(const struct runner *runner, struct report *report, struct error *error)
{
    const char *text = replay_plan_text(&report->evidence);
    const char *input = NULL;

    report->replay_plan = format("%s.yaml", path_for(runner->campaign, text));
    if (!write_private_file(report->replay_plan, text, error))
        return false;
    /* Input may be large or private, so it is only kept for a run that is worth repeating. */
    if (report->verdict.result == RESULT_FAIL &&
        !input_save(&runner->input, runner->files.prefix, &input, error))
        return false;
    report->replay_command = replay_command(runner->campaign, report->replay_plan, input);
    return true;
}

/* In a folder such as /tmp anyone can make it first, and lay links where its files will go. */
static bool may_be_a_trap(const char *out)
{
    struct stat here;
    struct stat info;

    return same(out, DEFAULT_OUT) && stat(".", &here) == 0 && here.st_mode & S_ISVTX &&
           here.st_mode & S_IWOTH && lstat(out, &info) == 0 && info.st_uid != geteuid();
}

bool runner_make_folder(const char *out, struct error *error)
{
    const char *advice = "choose another with --out";

    if (!make_folders(out))
        return FAIL(error, EXIT_USAGE, "cannot write to the folder %s: %m; %s", out, advice);
    return !may_be_a_trap(out) ||
           FAIL(error, EXIT_USAGE, "the folder %s belongs to another user; %s", out, advice);
}

bool runner_open(struct runner *runner, struct error *error)
{
    const struct campaign *campaign = runner->campaign;
    bool surveyed = runner->has_jobs || runner->type == CAMPAIGN_SQUEEZE ||
                    memory_caps_devices(&campaign->plan->memory);

    runner->symbolizer = NEW(struct symbolizer);
    runner->tenant = NO_TENANT;
    if (!runner_make_folder(campaign->out, error))
        return false;
    runner->files = claim_take(log_prefix(campaign));
    if ((surveyed && !tenant_start(&runner->tenant, campaign->plan, runner->has_jobs, error)) ||
        !input_open(&runner->input, error))
        return false;
    if (campaign->with_debugger)
        input_withhold(&runner->input);
    return true;
}

void runner_close(struct runner *runner)
{
    tenant_dismiss(&runner->tenant);
    claim_release(&runner->files);
}

bool runner_baseline(struct runner *runner, struct error *error)
{
    return !runner->campaign->plan->has_baseline ||
           perform_baseline(runner, "baseline", &runner->baseline, error);
}

bool runner_second_baseline(struct runner *runner, struct error *error)
{
    return perform_baseline(runner, "second-baseline", &runner->second_baseline, error);
}

bool runner_make_origin(struct runner *runner, struct origin *origin, const char **refusal,
                        struct error *error)
{
    struct job job = job_for(runner, NULL, "origin");

    return execute_as_origin(&job, origin, refusal, error);
}

bool runner_repeat(struct runner *runner, const struct manner *manner, const char *name,
                   struct evidence *evidence, struct error *error)
{
    struct job job = job_for(runner, NULL, name);
    uint64_t patience = BASELINES_PER_CHECK * runner->baseline->duration + SHORTEST_CHECK;

    job.origin = manner->origin;
    job.devices = manner->devices;
    job.timeout = least(job.timeout, patience);
    *evidence = (struct evidence){runner->campaign->plan, runner->baseline, runner->second_baseline,
                                  NULL, runner->type};
    return perform(runner, &job, &evidence->run, error);
}

bool runner_can_go_on(const struct runner *runner)
{
    return !runner->baseline ||
           verdict_baseline_is_usable(runner->campaign->plan, runner->baseline);
}

static struct report new_report(const struct runner *runner, const struct plan *plan)
{
    return (struct report){
        .command = runner->campaign->command,
        .evidence = {.plan = plan, .baseline = runner->baseline, .campaign = runner->type},
    };
}

const struct report *runner_give_up(const struct runner *runner)
{
    struct report *report = NEW(struct report);

    *report = new_report(runner, runner->campaign->plan);
    report->verdict = verdict_judge(&report->evidence);
    return report;
}

bool runner_try(struct runner *runner, const struct plan *plan, const struct manner *manner,
                const char *name, struct report *report, struct error *error)
{
    struct evidence *evidence = &report->evidence;
    struct job job = job_for(runner, plan, name);

    job.origin = manner->origin;
    job.devices = manner->devices;
    job.loop_timeout = manner->cuts_loops ? 2 * runner->baseline->duration + SECOND : 0;
    *report = new_report(runner, plan);
    if (!perform(runner, &job, &evidence->run, error))
        return false;
    if (verdict_needs_second_baseline(evidence)) {
        if (!runner->second_baseline && !runner_second_baseline(runner, error))
            return false;
        evidence->second_baseline = runner->second_baseline;
    }
    report->verdict = verdict_judge(evidence);
    return write_replay(runner, report, error);
}
