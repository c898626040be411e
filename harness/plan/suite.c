#include "harness/plan/suite.h"

#include "harness/util/table.h"

struct reader {
    struct suite *suite;
    const text_list *variables;
    struct expansion folder; /* of all cases; empty for the harness's own */
    acceptance_list accept;
    struct table names;
    struct extent extent;
};

static struct expansion folder_of(const char *file)
{
    return expansion_of(copy_text(file, (size_t)(file_name(file) - file)));
}

/* Leaves `*path` alone if the field is absent. */
static bool read_path(const struct reader *reader, struct field field, struct expansion *path)
{
    const char *text = NULL;

    if (!field.node)
        return true;
    if (!read_text(field, &text) || !expand_variables(field, reader->variables, path))
        return false;
    if (*path->value != '/')
        *path = expansion_join(folder_of(reader->suite->path), *path);
    return true;
}

static bool read_command(const struct reader *reader, struct field field, struct suite_case *entry)
{
    text_list shell = {0};
    struct expansion word;

    if (!read_words(field, &(text_list){0}))
        return false;
    FOR_EACH (item, field.node->items) {
        if (!expand_variables((struct field){field.key, *item, field.error}, reader->variables,
                              &word))
            return false;
        PUSH(entry->command, word.value);
        PUSH(entry->shown_command, word.shown);
        PUSH(shell, word.shell);
    }
    PUSH(entry->command, NULL);
    PUSH(entry->shown_command, NULL);
    entry->shell_command = join(&shell, " ");
    variables_note_in_shell(entry->command.items);
    return true;
}

static bool read_plan(const struct reader *reader, struct field field, struct plan *plan)
{
    struct expansion path = {0};

    plan_default(plan);
    if (!field.node)
        return true;
    if (field.node->type == NODE_MAP)
        return plan_read(reader->suite->path, field.node, plan, field.error);
    if (field.node->type != NODE_SCALAR)
        return refuse(field, "a plan, or the path of one");
    if (!read_path(reader, field, &path))
        return false;
    if (plan_load(path.value, plan, field.error))
        return true;
    field.error->place = field.error->place ? field.error->place : field.node->place;
    return false;
}

static bool read_name(struct reader *reader, struct field field, const char **name)
{
    if (!read_text(field, name))
        return false;

    const char *earlier = table_get(&reader->names, *name);
    table_set(&reader->names, *name, (void *)field.node->place);
    return !earlier || FAIL_AT(field.error, field.node->place,
                               "duplicate name '%s'; it is also at %s", *name, earlier);
}

/* A plan's file and the suite's `accept` are copied into a case, as an alias would be. */
static bool count_copies(struct reader *reader, struct field entry, const struct plan *plan)
{
    struct extent copies = plan->node->extent;

    copies.values += reader->accept.count;
    return extent_grow(&reader->extent, copies, entry.node->place,
                       "each case's plan and the suite's 'accept'", entry.error);
}

static bool read_case(struct reader *reader, struct field entry)
{
    struct suite_case read = {entry.node, .folder = reader->folder, .only_on = ANY_BACKEND};

    if (!read_keys(entry, "name command plan mode options cwd only finds") ||
        !require(entry, "name", "what the report calls the case") ||
        !require(entry, "command", "a list of words, such as [./app, --size, 3]") ||
        !read_name(reader, field_of(entry, "name"), &read.name) ||
        !read_command(reader, field_of(entry, "command"), &read) ||
        !read_path(reader, field_of(entry, "cwd"), &read.folder) ||
        !read_plan(reader, field_of(entry, "plan"), &read.plan) ||
        !count_copies(reader, entry, &read.plan) ||
        !read_choice(field_of(entry, "only"), backend_names, &read.only_on) ||
        !read_choices(field_of(entry, "finds"), finding_kinds, &read.finds))
        return false;
    node_warn_of_lookalike(reader->suite->node, reader->suite->path, &read.plan.warnings);
    plan_share_acceptances(&read.plan, &reader->accept);
    PUSH(reader->suite->cases, read);
    return true;
}

bool suite_read(const char *path, const struct node *node, const text_list *variables,
                struct suite *suite, struct error *error)
{
    struct field root = {"suite", node, error};
    struct reader reader = {suite, variables, .folder = folder_of(path), .extent = node->extent};

    *suite = (struct suite){.path = path, .node = node};
    if (!read_version(root, SUITE_VERSION))
        return false;
    if (node->type == NODE_NULL || node_get(node, "faults") || node_get(node, "memory"))
        return FAIL_AT(error, node->place,
                       "a suite lists 'cases', each with a name, a command and a plan");
    if (!read_document_keys(root, "cases options cwd accept version", SUITE_VERSION) ||
        !require(root, "cases", "a list, each with a name, a command and a plan") ||
        !read_path(&reader, field_of(root, "cwd"), &reader.folder) ||
        !read_accept(field_of(root, "accept"), &reader.accept))
        return false;

    struct field cases = field_of(root, "cases");
    if (cases.node->type != NODE_LIST || !cases.node->items.count)
        return refuse(cases, "a list with at least one case, each starting with '- '");
    FOR_EACH (item, cases.node->items)
        if (!read_case(&reader, (struct field){"cases", *item, error}))
            return false;
    return true;
}
