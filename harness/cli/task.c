#include "harness/cli/task.h"

#include <fcntl.h>
#include <unistd.h>

#include "common/sizes.h"
#include "harness/campaign/caps.h"
#include "harness/campaign/workers.h"
#include "harness/cli/outputs.h"
#include "harness/plan/suite_file.h"
#include "harness/report/redaction.h"
#include "harness/util/escape.h"
#include "harness/util/files.h"

const char *task_identity(const struct task *task)
{
    return format("%s %s\n%s%s", syntaxes[task->mode].name, shell_line(task->options.command),
                  node_to_yaml(task->written_plan),
                  options_identity(&task->options, IDENTITY_SHARDS));
}

bool task_prepare(struct task *task, struct error *error)
{
    int jobs = 1;

    task->written_plan = task->plan.node;
    if (!read_int(options_field(&task->options, OPTION_JOBS, error), 1, MAX_WORKERS, &jobs) ||
        !options_read_shard(&task->options, &task->multi_run.shard, error) ||
        !options_apply(&task->options, &task->plan, error))
        return false;
    task->multi_run.jobs = (unsigned)jobs;
    task->multi_run.may_fork = !options_has(&task->options, OPTION_NO_FORK);
    variables_note_in_shell(task->plan.server.drive);
    return modes[task->mode].prepare(task, error);
}

/* Reads the cap again once it is a size. `*total` is 0 until the cards have been measured. */
static bool resolve_cap(struct field field, const struct plan *plan, uint64_t *total,
                        struct cap *cap)
{
    double percentage = cap_percentage(field.node);

    if (percentage <= 0)
        return true;
    if (!*total && !caps_measure_total(plan, field.node->place, total, field.error))
        return false;

    uint64_t bytes = (uint64_t)((double)*total * percentage / 100);
    node_respell(field.node, format("%" PRIu64 "MiB", max_u64(bytes / MEBIBYTE, 1)));
    return read_cap(field, cap);
}

bool task_resolve(struct task *task, struct error *error)
{
    struct plan *plan = &task->plan;
    struct field memory = {"memory", node_get(plan->node, "memory"), error};
    uint64_t total = 0;

    if (!resolve_cap(field_of(memory, "cap"), plan, &total, &plan->memory.cap))
        return false;
    FOR_EACH (change, plan->memory.changes)
        if (!resolve_cap((struct field){"cap", node_get(change->node, "cap"), error}, plan, &total,
                         &change->cap))
            return false;
    for (enum option option = 0; option < OPTION_COUNT; option++)
        if (option_rows[option].type == TYPE_SIZE &&
            !resolve_cap(options_field(&task->options, option, error), plan, &total,
                         &(struct cap){0}))
            return false;
    task->multi_run.shard.campaign = format_hash(task_identity(task));
    return true;
}

static bool load_plan(const struct options *options, struct plan *plan, struct error *error)
{
    const struct node *node;

    plan_default(plan);
    return !options->files.count || (node_load("plan", options->files.items[0], &node, error) &&
                                     plan_read(options->files.items[0], node, plan, error));
}

/* Standard input that held the plan has nothing left for the program, even if it is a file. */
static void give_up_input(void)
{
    int nothing = open("/dev/null", O_RDONLY | O_CLOEXEC);

    dup2(nothing, STDIN_FILENO);
    close_file(&nothing);
}

bool command_mode(enum command mode, const struct command_line *line, enum exit_status *status,
                  struct error *error)
{
    struct task task = {.mode = mode};
    const struct options *options = &task.options;
    struct document document;

    if (!options_parse(line, mode, &task.options, error) ||
        !load_plan(options, &task.plan, error) || !task_prepare(&task, error) ||
        !outputs_check(options, error) || !task_resolve(&task, error))
        return false;
    if (same(task.plan.path, "-"))
        give_up_input();

    struct campaign campaign = {
        .self = line->self,
        .command = options->command,
        .plan = &task.plan,
        .out = options_text(options, OPTION_OUT, DEFAULT_OUT),
        .with_debugger = options_has(options, OPTION_GDB),
        .variant = options_identity(options, IDENTITY_LOGS),
    };
    if (!modes[mode].perform(&task, &campaign, &document, error))
        return false;
    redact_document(&document);
    return outputs_write(options, &document, status, error);
}
