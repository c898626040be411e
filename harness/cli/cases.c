#include "harness/cli/cases.h"

#include <fnmatch.h>

#include "harness/process/environment.h"
#include "harness/util/escape.h"
#include "harness/util/spelling.h"

static bool read_mode(struct field field, const struct mode **mode)
{
    text_list names = {0};
    int choice = 0;

    for (const struct mode *const *each = modes; *each; each++)
        PUSH(names, (*each)->name);
    PUSH(names, NULL);

    bool read = read_choice(field, names.items, &choice);
    *mode = modes[choice];
    return read;
}

static const char *options_of(const struct mode *mode)
{
    return format(RUN_OPTIONS " %s", mode->options);
}

static bool prepare_case(struct case_task *each, const struct options *given,
                         const struct options *common, struct error *error)
{
    struct field entry = {"cases", each->entry->node, error};
    struct task *task = &each->task;

    task->plan = each->entry->plan;
    task->options =
        (struct options){.command = each->entry->command.items, .settings = node_new(NODE_MAP)};
    if (!read_mode(field_of(entry, "mode"), &task->mode))
        return false;
    options_inherit(&task->options, given, options_of(task->mode));
    if (!options_read(&task->options, field_of(entry, "options"), options_of(task->mode)))
        return false;
    options_inherit(&task->options, common, options_of(task->mode));
    if (task_prepare(task, error))
        return true;
    error->place = error->place ? error->place : entry.node->place;
    return false;
}

static bool read_common_options(const struct node *root, struct options *common,
                                struct error *error)
{
    text_list names = {0};

    for (const struct mode *const *mode = modes; *mode; mode++) {
        text_list own = split(options_of(*mode), ' ');
        add_all_once(&names, &own);
    }
    *common = (struct options){.settings = node_new(NODE_MAP)};
    return options_read(common, (struct field){"options", node_get(root, "options"), error},
                        join(&names, " "));
}

bool cases_read(const char *path, const struct node *node, const struct options *options,
                case_list *cases, struct error *error)
{
    text_list variables = {0};
    const char *workloads;
    struct suite suite;
    struct options common;

    if (find_installed("../../" CUFAULT_PROGRAMS "/workloads", &workloads, &(struct error){0}))
        PUSH(variables, format("CUFAULT_WORKLOADS=%s", workloads));
    if (!suite_read(path, node, &variables, &suite, error) ||
        !read_common_options(node, &common, error))
        return node_blame_lookalike(node, error);
    FOR_EACH (entry, suite.cases) {
        struct case_task *each = NEW(struct case_task);

        *each = (struct case_task){.entry = entry, .file = path};
        if (!prepare_case(each, options, &common, error))
            return node_blame_lookalike(node, error);
        PUSH(*cases, each);
    }
    return true;
}

/* A whole name, or else a glob, or else a part of a name. */
static bool is_named(const char *name, const char *pattern, const text_list *names)
{
    if (list_has(names, pattern))
        return same(name, pattern);
    return strpbrk(pattern, "*?[") ? fnmatch(pattern, name, 0) == 0 : strstr(name, pattern) != NULL;
}

/* Sets `marks` to `value` for each name that the option has. */
static bool mark(const struct options *options, const char *option, const text_list *names,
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
            return FAIL(error, EXIT_USAGE, "--%s: no case is named '%s'%s", option, *pattern,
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
        is_kept[names.count] = !options_has(options, "filter");
        PUSH(names, (*each)->entry->name);
    }
    if (!mark(options, "filter", &names, is_kept, true, error) ||
        !mark(options, "skip", &names, is_kept, false, error))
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
        fprintf(stream, "%-8s %s\n", (*each)->task.mode->name, one_line((*each)->entry->name));
}
