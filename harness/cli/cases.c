#include "harness/cli/cases.h"

#include <fnmatch.h>

#include "harness/process/environment.h"
#include "harness/util/escape.h"
#include "harness/util/spelling.h"

/* An option on the command line holds over the case's own, and that over the suite's. */
static bool prepare_case(struct case_task *each, const struct options *given,
                         const struct options *common, struct error *error)
{
    struct field entry = {"cases", each->entry->node, error};
    struct task *task = &each->task;
    const char *modes[MODE_COMMAND_COUNT + 1] = {NULL};

    for (enum command mode = 0; mode < MODE_COMMAND_COUNT; mode++)
        modes[mode] = syntaxes[mode].name;
    task->plan = each->entry->plan;
    task->options = (struct options){.command = each->entry->command.items};
    if (!read_choice(field_of(entry, "mode"), modes, &task->mode))
        return false;
    options_inherit(&task->options, given, task->mode);
    if (!options_read(&task->options, field_of(entry, "options"), 1U << task->mode))
        return false;
    options_inherit(&task->options, common, task->mode);
    if (task_prepare(task, error))
        return true;
    error->place = error->place ? error->place : entry.node->place;
    return false;
}

bool cases_read(const char *path, const struct node *node, const struct options *options,
                case_list *cases, struct error *error)
{
    const char *workloads = NULL;
    suite_case_list entries = {0};
    struct options common = {0};

    find_installed("../../" CUFAULT_PROGRAMS "/workloads", &workloads, &(struct error){0});
    if (!suite_read(path, node, workloads, &entries, error) ||
        !options_read(&common, (struct field){"options", node_get(node, "options"), error}, ~0U))
        return node_blame_lookalike(node, error);
    FOR_EACH (entry, entries) {
        struct case_task *each = NEW(struct case_task);

        *each = (struct case_task){.entry = entry, .file = path};
        if (!prepare_case(each, options, &common, error))
            return node_blame_lookalike(node, error);
        PUSH(*cases, each);
    }
    return true;
}

/* A case's whole name means only that case. Any other pattern is a glob, or a part of a name. */
static bool is_named(const char *name, const char *pattern, const text_list *names)
{
    if (list_has(names, pattern))
        return same(name, pattern);
    return strpbrk(pattern, "*?[") ? fnmatch(pattern, name, 0) == 0 : strstr(name, pattern) != NULL;
}

/* Sets the mark of each case that the option names to `value`. */
static bool mark(const struct options *options, enum option option, const text_list *names,
                 bool *marks, bool value, struct error *error)
{
    const char *text = options_text(options, option, "");
    text_list patterns = {0};

    if (list_has(names, text))
        PUSH(patterns, text);
    else
        patterns = split(text, ',');
    FOR_EACH (pattern, patterns) {
        bool matched = false;

        *pattern += list_has(names, *pattern) ? 0 : strspn(*pattern, " ");
        for (size_t i = 0; **pattern && i < names->count; i++) {
            if (is_named(names->items[i], *pattern, names)) {
                marks[i] = value;
                matched = true;
            }
        }
        if (!matched)
            return FAIL(error, EXIT_USAGE, "--%s: no case is named '%s'%s",
                        option_rows[option].name, *pattern,
                        suggest(*pattern, names, "--list shows them"));
    }
    return true;
}

bool cases_choose(const struct options *options, case_list *cases, struct error *error)
{
    bool *is_kept = allocate(cases->count * sizeof *is_kept);
    text_list names = {0};
    case_list kept = {0};

    FOR_EACH (each, *cases) {
        is_kept[names.count] = !options_has(options, OPTION_FILTER);
        PUSH(names, (*each)->entry->name);
    }
    if (!mark(options, OPTION_FILTER, &names, is_kept, true, error) ||
        !mark(options, OPTION_SKIP, &names, is_kept, false, error))
        return false;
    for (size_t i = 0; i < cases->count; i++)
        if (is_kept[i])
            PUSH(kept, cases->items[i]);
    *cases = kept;
    return kept.count || FAIL(error, EXIT_USAGE, "--skip leaves no case");
}

void cases_print(const case_list *cases, FILE *stream)
{
    FOR_EACH (each, *cases)
        fprintf(stream, "%-8s %s\n", syntaxes[(*each)->task.mode].name,
                one_line((*each)->entry->name));
}
