#include "harness/campaign/runner.h"

#include <string.h>

#include "common/clock.h"
#include "common/hash.h"
#include "harness/process/execute.h"
#include "harness/process/products.h"
#include "harness/util/files.h"

#define SHORTEST_DERIVED_TIMEOUT (30 * SECOND)
#define TIMEOUT_WITHOUT_BASELINE (600 * SECOND)

enum {
    BASELINES_PER_TIMEOUT = 10
};

static const char *command_line(const char *const *command)
{
    text_list words = {0};

    for (; *command; command++)
        PUSH(words, shell_quote(*command));
    return join(&words, " ");
}

/* Named by content, so that files of different campaigns never replace each other. */
static const char *path_for(const struct campaign *campaign, const char *content)
{
    uint64_t hash = hash_mix(hash_bytes(HASH_START, content, strlen(content)), 0);
    const char *slash = campaign->out[strlen(campaign->out) - 1] == '/' ? "" : "/";

    return format("%s%s%08" PRIx32, campaign->out, slash, (uint32_t)hash);
}

static const char *log_prefix(const struct campaign *campaign)
{
    const struct plan *plan = campaign->plan;

    return path_for(campaign, format("%s %d %" PRIu64 " %" PRIu64 " %s", node_to_yaml(plan->node),
                                     plan->backend, plan->seed, plan->memory.cap.bytes,
                                     command_line(campaign->command)));
}

static uint64_t timeout_for(const struct plan *plan, const struct run *baseline)
{
    if (plan->timeout)
        return plan->timeout;
    if (!baseline)
        return plan->profile ? 0 : TIMEOUT_WITHOUT_BASELINE;

    uint64_t derived = (baseline->duration * BASELINES_PER_TIMEOUT / SECOND + 1) * SECOND;
    return derived > SHORTEST_DERIVED_TIMEOUT ? derived : SHORTEST_DERIVED_TIMEOUT;
}

/* `faults` is NULL for a baseline. */
static bool perform(struct runner *runner, const struct plan *faults, const char *name,
                    const struct run **result, struct error *error)
{
    const struct plan *plan = faults ? faults : runner->campaign->plan;
    text_list before = products_before(&plan->expect.same_files);
    struct run *run = NEW(struct run);
    struct job job = {
        .command = runner->campaign->command,
        .plan = plan,
        .with_faults = faults != NULL,
        .quiet = runner->is_squeeze,
        .timeout = faults || runner->baseline ? timeout_for(plan, runner->baseline) : plan->timeout,
        .log_prefix = format("%s.%s", runner->prefix, name),
        .input = &runner->input,
        .symbolizer = runner->symbolizer,
        .tenant = &runner->tenant,
    };

    if (!faults)
        fprintf(stderr, "cufault: %s run\n", name);
    if (!execute(&job, run, error))
        return false;
    products_after(&plan->expect.same_files, &before, run);
    run->input_lost = (plan->has_baseline || runner->is_squeeze) && input_is_lost(&runner->input);
    *result = run;
    return true;
}

static const char *replay_command(const struct campaign *campaign, const char *plan,
                                  const char *input)
{
    const char *out =
        same(campaign->out, DEFAULT_OUT) ? "" : format(" --out %s", shell_quote(campaign->out));

    return format("%s run %s%s%s%s -- %s%s", shell_quote(campaign->self), *plan == '-' ? "./" : "",
                  shell_quote(plan), campaign->plan->backend == BACKEND_SIM ? " --backend sim" : "",
                  out, command_line(campaign->command),
                  input ? format(" < %s", shell_quote(input)) : "");
}

static bool write_replay(const struct runner *runner, struct report *report, struct error *error)
{
    const char *text = replay_plan_text(&report->evidence);
    const char *input = NULL;

    report->replay_plan = format("%s.yaml", path_for(runner->campaign, text));
    if (!write_file(report->replay_plan, text, error))
        return false;
    /* Input may be large or private, so it is only kept for a run that is worth repeating. */
    if (report->verdict.result == RESULT_FAIL &&
        !input_save(&runner->input, format("%s.stdin", runner->prefix), &input, error))
        return false;
    report->replay_command = replay_command(runner->campaign, report->replay_plan, input);
    return true;
}

bool runner_open(struct runner *runner, struct error *error)
{
    const struct campaign *campaign = runner->campaign;
    bool capped = runner->is_squeeze || memory_caps_devices(&campaign->plan->memory);

    runner->prefix = log_prefix(campaign);
    runner->symbolizer = NEW(struct symbolizer);
    runner->tenant = NO_TENANT;
    if (!make_folders(campaign->out))
        return FAIL(error, EXIT_USAGE,
                    "cannot write to the folder %s: %m; choose another with --out", campaign->out);
    return (!capped || tenant_start(&runner->tenant, campaign->plan, error)) &&
           input_open(&runner->input, error);
}

void runner_close(struct runner *runner)
{
    tenant_dismiss(&runner->tenant);
}

bool runner_baseline(struct runner *runner, struct error *error)
{
    return !runner->campaign->plan->has_baseline ||
           perform(runner, NULL, "baseline", &runner->baseline, error);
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
        .evidence = {.plan = plan, .baseline = runner->baseline, .squeezed = runner->is_squeeze},
    };
}

const struct report *runner_give_up(const struct runner *runner)
{
    struct report *report = NEW(struct report);

    *report = new_report(runner, runner->campaign->plan);
    report->verdict = verdict_judge(&report->evidence);
    return report;
}

bool runner_try(struct runner *runner, const struct plan *plan, const char *name,
                struct report *report, struct error *error)
{
    struct evidence *evidence = &report->evidence;

    *report = new_report(runner, plan);
    if (!perform(runner, plan, name, &evidence->run, error))
        return false;
    if (verdict_needs_second_baseline(evidence)) {
        if (!runner->second_baseline &&
            !perform(runner, NULL, "second-baseline", &runner->second_baseline, error))
            return false;
        evidence->second_baseline = runner->second_baseline;
    }
    report->verdict = verdict_judge(evidence);
    return write_replay(runner, report, error);
}
