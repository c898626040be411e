#include "harness/plan/suite_file.h"

#include <ctype.h>
#include <stdlib.h>

#include "harness/util/escape.h"
#include "harness/util/secrets.h"
#include "harness/util/table.h"

#define NO_WORD "''"

struct expansion expansion_of(const char *text)
{
    return (struct expansion){text, text, shell_quote(text)};
}

struct expansion expansion_join(struct expansion first, struct expansion second)
{
    if (same(first.shell, NO_WORD) || same(second.shell, NO_WORD))
        return same(first.shell, NO_WORD) ? second : first;
    return (struct expansion){format("%s%s", first.value, second.value),
                              format("%s%s", first.shown, second.shown),
                              format("%s%s", first.shell, second.shell)};
}

static const char *name_at(const char *text)
{
    size_t length = 0;

    while (isalnum((unsigned char)text[length]) || text[length] == '_')
        length++;
    return copy_text(text, length);
}

/* `*rest` is at the dollar sign, and is moved past the closing brace. */
static bool expand_one(struct field field, const char *workloads, const char **rest,
                       struct expansion *result)
{
    const char *name = name_at(*rest + 2);
    const char *end = *rest + 2 + strlen(name);
    const char *brace = strchr(end, '}');

    if (!*name || !brace || (brace != end && !starts_with(end, ":-")) ||
        memchr(end, '{', (size_t)(brace - end)))
        return FAIL_AT(
            field.error, field.node->place,
            "write ${NAME} or ${NAME:-DEFAULT} for a variable, or $${ to leave it to the program");

    const char *reference = copy_text(*rest, (size_t)(brace + 1 - *rest));
    const char *value = getenv(name);
    const char *fallback = same(name, "CUFAULT_WORKLOADS") ? workloads : NULL;
    if (!fallback && brace != end)
        fallback = copy_text(end + 2, (size_t)(brace - end - 2));
    *rest = brace + 1;

    /* As in a shell's ${NAME:-DEFAULT}, an empty variable counts as unset. */
    if (fallback && (!value || !*value)) {
        *result = expansion_of(fallback);
        return true;
    }
    if (!value)
        return FAIL_AT(field.error, field.node->place,
                       "%s is not set; set it, write ${%s:-DEFAULT}, or write $${%s} to leave it "
                       "to the program",
                       name, name, name);
    secrets_add(name, value, reference);
    *result = (struct expansion){value, reference, format("\"${%s}\"", name)};
    return true;
}

/* The pieces of an expansion, kept apart so that a text with many variables is joined only once. */
struct pieces {
    text_list value, shown, shell;
};

static void add_piece(struct pieces *pieces, struct expansion piece)
{
    if (same(piece.shell, NO_WORD))
        return;
    PUSH(pieces->value, piece.value);
    PUSH(pieces->shown, piece.shown);
    PUSH(pieces->shell, piece.shell);
}

/* Replaces ${NAME} and ${NAME:-DEFAULT}. Each value from the environment becomes a secret. */
static bool expand_variables(struct field field, const char *workloads, struct expansion *result)
{
    const char *rest = field.node->text;
    struct pieces pieces = {0};
    struct expansion variable;

    for (const char *start; (start = strstr(rest, "${"));) {
        bool is_escaped = start > rest && start[-1] == '$';

        add_piece(&pieces, expansion_of(copy_text(rest, (size_t)(start - rest))));
        rest = start + is_escaped;
        if (is_escaped)
            continue;
        if (!expand_one(field, workloads, &rest, &variable))
            return false;
        add_piece(&pieces, variable);
    }
    add_piece(&pieces, expansion_of(rest));
    *result = (struct expansion){join(&pieces.value, ""), join(&pieces.shown, ""),
                                 join(&pieces.shell, "")};
    if (same(result->value, result->shown))
        *result = expansion_of(result->value);
    return true;
}

/* A bare $NAME is most often $HOME or $PWD, so it counts only if it is named like a secret. */
void variables_note_in_shell(const char *const *words)
{
    for (; words && *words; words++) {
        for (const char *sign = *words; (sign = strchr(sign, '$')); sign++) {
            bool has_brace = sign[1] == '{';
            const char *name = name_at(sign + 1 + has_brace);
            const char *value = getenv(name);

            if (value && (has_brace || secrets_is_telling_name(name)))
                secrets_add(name, value, format(has_brace ? "${%s}" : "$%s", name));
        }
    }
}

struct reader {
    const char *path, *workloads;
    const struct node *root;
    struct expansion folder; /* the suite's `cwd`; empty for the current folder */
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
    if (!read_text(field, &text) || !expand_variables(field, reader->workloads, path))
        return false;
    if (*path->value != '/')
        *path = expansion_join(folder_of(reader->path), *path);
    return true;
}

static bool read_command(const struct reader *reader, struct field field, struct suite_case *entry)
{
    text_list shell = {0};
    struct expansion word;

    if (!read_words(field, &(text_list){0}))
        return false;
    FOR_EACH (item, field.node->items) {
        if (!expand_variables((struct field){field.key, *item, field.error}, reader->workloads,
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
    const struct node *node;

    plan_default(plan);
    if (!field.node)
        return true;
    if (field.node->type == NODE_MAP)
        return plan_read(reader->path, field.node, plan, field.error);
    if (field.node->type != NODE_SCALAR)
        return refuse(field, "a plan, or the path of one");
    if (!read_path(reader, field, &path))
        return false;
    /* Only the command line can name standard input. */
    if (node_load("plan", same(path.value, "-") ? "./-" : path.value, &node, field.error) &&
        plan_read(path.value, node, plan, field.error))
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

/* A case has copies of its plan and of the suite's `accept`, which count against the limits. */
static bool count_copies(struct reader *reader, struct field entry, const struct plan *plan)
{
    struct extent copies = plan->node->extent;

    copies.values += reader->accept.count;
    return extent_grow(&reader->extent, copies, entry.node->place,
                       "each case's plan and the suite's 'accept'", entry.error);
}

static bool read_case(struct reader *reader, struct field entry, suite_case_list *cases)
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
        !read_choice(field_of(entry, "only"), backend_names, (unsigned *)&read.only_on) ||
        !read_choices(field_of(entry, "finds"), finding_kinds, &read.finds))
        return false;
    node_warn_of_lookalike(reader->root, reader->path, &read.plan.warnings);
    plan_share_acceptances(&read.plan, &reader->accept);
    PUSH(*cases, read);
    return true;
}

bool suite_read(const char *path, const struct node *node, const char *workloads,
                suite_case_list *cases, struct error *error)
{
    struct field root = {"suite", node, error};
    struct reader reader = {path, workloads, node, .folder = folder_of(path),
                            .extent = node->extent};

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

    struct field list = field_of(root, "cases");
    if (list.node->type != NODE_LIST || !list.node->items.count)
        return refuse(list, "a list with at least one case, each starting with '- '");
    FOR_EACH (item, list.node->items)
        if (!read_case(&reader, (struct field){"cases", *item, error}, cases))
            return false;
    return true;
}
