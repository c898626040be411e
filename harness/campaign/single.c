#include "harness/campaign/single.h"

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

struct progress {
    const struct campaign *campaign;
    const char *prefix; /* of this campaign's files */
    struct input input;
    struct symbolizer *symbolizer;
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

    return path_for(campaign, format("%s %d %" PRIu64 " %s", node_to_yaml(plan->node),
                                     plan->backend, plan->seed, command_line(campaign->command)));
}

static uint64_t timeout_for(const struct plan *plan, const struct run *baseline)
{
    if (plan->timeout)
        return plan->timeout;
    if (!baseline)
        return TIMEOUT_WITHOUT_BASELINE;

    uint64_t derived = (baseline->duration * BASELINES_PER_TIMEOUT / SECOND + 1) * SECOND;
    return derived > SHORTEST_DERIVED_TIMEOUT ? derived : SHORTEST_DERIVED_TIMEOUT;
}

static bool perform(struct progress *progress, const char *name, uint64_t timeout,
                    const struct run **result, struct error *error)
{
    const struct plan *plan = progress->campaign->plan;
    text_list before = products_before(&plan->expect.same_files);
    struct run *run = NEW(struct run);
    struct job job = {
        .command = progress->campaign->command,
        .plan = plan,
        .with_faults = same(name, "faulted"),
        .timeout = timeout,
        .log_prefix = format("%s.%s", progress->prefix, name),
        .input = &progress->input,
        .symbolizer = progress->symbolizer,
    };

    fprintf(stderr, "cufault: %s run\n", name);
    if (!execute(&job, run, error))
        return false;
    products_after(&plan->expect.same_files, &before, run);
    run->input_lost = plan->has_baseline && input_is_lost(&progress->input);
    *result = run;
    return true;
}

static bool gather_evidence(struct progress *progress, struct evidence *evidence,
                            struct error *error)
{
    const struct plan *plan = evidence->plan;

    if (plan->has_baseline) {
        if (!perform(progress, "baseline", plan->timeout, &evidence->baseline, error))
            return false;
        if (!verdict_baseline_is_usable(plan, evidence->baseline))
            return true;
    }

    uint64_t timeout = timeout_for(plan, evidence->baseline);
    return perform(progress, "faulted", timeout, &evidence->run, error) &&
           (!verdict_needs_second_baseline(evidence) ||
            perform(progress, "second-baseline", timeout, &evidence->second_baseline, error));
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

static bool write_replay(const struct progress *progress, struct report *report,
                         struct error *error)
{
    const char *text = replay_plan_text(&report->evidence);
    const char *input = NULL;

    report->replay_plan = format("%s.yaml", path_for(progress->campaign, text));
    if (!write_file(report->replay_plan, text, error))
        return false;
    /* Input may be large or private, so it is only kept for a run that is worth repeating. */
    if (report->verdict.result == RESULT_FAIL &&
        !input_save(&progress->input, format("%s.stdin", progress->prefix), &input, error))
        return false;
    report->replay_command = replay_command(progress->campaign, report->replay_plan, input);
    return true;
}

bool campaign_run(const struct campaign *campaign, struct report *report, struct error *error)
{
    struct progress progress = {
        .campaign = campaign, .prefix = log_prefix(campaign), .symbolizer = NEW(struct symbolizer)};

    *report = (struct report){.command = campaign->command, .evidence.plan = campaign->plan};
    if (!make_folders(campaign->out))
        return FAIL(error, EXIT_USAGE,
                    "cannot write to the folder %s: %m; choose another with --out", campaign->out);
    if (!input_open(&progress.input, error) ||
        !gather_evidence(&progress, &report->evidence, error))
        return false;
    report->verdict = verdict_judge(&report->evidence);
    return !report->evidence.run || write_replay(&progress, report, error);
}
