#include "harness/cli/modes.h"

#include <fcntl.h>
#include <unistd.h>

#include "harness/campaign/workers.h"
#include "harness/cli/commands.h"
#include "harness/cli/outputs.h"
#include "harness/cli/percentages.h"
#include "harness/plan/variables.h"
#include "harness/report/redaction.h"
#include "harness/util/escape.h"
#include "harness/util/files.h"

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
    variables_note_in_shell(task->plan.server.drive);
    return task->mode->prepare(task, error);
}

bool task_settle(struct task *task, struct error *error)
{
    if (!percentages_resolve(&task->options, &task->plan, error))
        return false;
    task->series.shard.campaign = format_hash(task_identity(task));
    return true;
}

bool task_check_cap(const struct task *task, struct error *error)
{
    const struct plan *plan = &task->plan;

    return plan->memory.mode != MODE_OCCUPY || cap_is_given(&plan->memory.cap) ||
           FAIL_AT(error, node_get(plan->node, "memory")->place,
                   "'mode: occupy' needs a 'cap' beside it, or --cap");
}

static bool load_plan(const struct options *options, struct plan *plan, struct error *error)
{
    const struct node *node;

    plan_default(plan);
    return !options->files.count ||
           (node_load_operand("plan", options->files.items[0], &node, error) &&
            plan_read(options->files.items[0], node, plan, error));
}

/* Standard input that held the plan has nothing left for the program, even if it is a file. */
static void give_up_input(void)
{
    int nothing = open("/dev/null", O_RDONLY | O_CLOEXEC);

    dup2(nothing, STDIN_FILENO);
    close_file(&nothing);
}

bool command_mode(const struct mode *mode, const struct command_line *line,
                  enum exit_status *status, struct error *error)
{
    struct syntax syntax = {
        mode->name, mode->usage,
        format(RUN_OPTIONS " out " REPORT_OPTIONS " %s %s", mode->options, mode->line_options),
        NULL};
    struct task task = {.mode = mode};
    const struct options *options = &task.options;
    const struct shard *shard = &task.series.shard;
    struct document document;

    if (!options_parse(line, &syntax, &task.options, error) ||
        !load_plan(options, &task.plan, error) || !task_prepare(&task, error) ||
        !outputs_check(options, error) || !task_settle(&task, error))
        return false;
    if (same(task.plan.path, "-"))
        give_up_input();

    struct campaign campaign = {
        .self = line->self,
        .command = options->command,
        .plan = &task.plan,
        .out = options_text(options, "out", DEFAULT_OUT),
        .with_debugger = options_has(options, "gdb"),
        .variant =
            shard->count ? format(" shard %" PRIu64 "/%" PRIu64, shard->index, shard->count) : NULL,
    };
    if (!mode->perform(&task, &campaign, &document, error))
        return false;
    redact_document(&document);
    return outputs_write(options, &document, status, error);
}
