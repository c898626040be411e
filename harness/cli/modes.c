#include "harness/cli/modes.h"

#include "harness/campaign/workers.h"
#include "harness/cli/commands.h"
#include "harness/cli/outputs.h"
#include "harness/util/escape.h"

const struct mode *const modes[] = {&mode_run, &mode_sweep, &mode_stress, &mode_squeeze, NULL};

const char *task_identity(const struct task *task)
{
    struct options decisive = {.settings = node_new(NODE_MAP)};

    options_inherit(&decisive, &task->options,
                    "backend seed iteration no-baseline no-cache ready drive cap calls all runs "
                    "for from to step");
    return format("%s %s\n%s%s", task->mode->name, shell_line(task->options.command),
                  node_to_yaml(task->plan.node), node_to_yaml(decisive.settings));
}

bool task_prepare(struct task *task, struct error *error)
{
    int jobs = 1;

    if (!read_int(options_field(&task->options, "jobs", error), 1, MAX_WORKERS, &jobs) ||
        !options_read_shard(&task->options, &task->series.shard, error) ||
        !options_apply(&task->options, &task->plan, error))
        return false;
    task->series.jobs = (unsigned)jobs;
    task->series.may_fork = !options_has(&task->options, "no-fork");
    task->series.shard.campaign = format_hash(task_identity(task));
    return task->mode->prepare(task, error);
}

bool task_check_cap(const struct task *task, struct error *error)
{
    const struct plan *plan = &task->plan;

    return plan->memory.mode != MODE_OCCUPY || plan->memory.cap.bytes ||
           FAIL_AT(error, node_get(plan->node, "memory")->place,
                   "'mode: occupy' needs a 'cap' beside it, or --cap");
}

bool command_mode(const struct mode *mode, const struct command_line *line,
                  enum exit_status *status, struct error *error)
{
    struct syntax syntax = {
        mode->usage,
        format(RUN_OPTIONS " out " REPORT_OPTIONS " %s %s", mode->options, mode->line_options),
        NULL};
    struct task task = {.mode = mode};
    const struct options *options = &task.options;
    const struct shard *shard = &task.series.shard;
    struct document document;

    plan_default(&task.plan);
    if (!options_parse(line->words, &syntax, &task.options, error) ||
        (options->files.count && !plan_load(options->files.items[0], &task.plan, error)) ||
        !task_prepare(&task, error) || !outputs_check(options, error))
        return false;

    struct campaign campaign = {
        .self = line->self,
        .command = options->command,
        .plan = &task.plan,
        .out = options_text(options, "out", DEFAULT_OUT),
        .with_debugger = options_has(options, "gdb"),
        .variant =
            shard->count ? format(" shard %" PRIu64 "/%" PRIu64, shard->index, shard->count) : NULL,
    };
    return mode->perform(&task, &campaign, &document, error) &&
           outputs_write(options, &document, status, error);
}
