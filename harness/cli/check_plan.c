/* `cufault check` validates a plan or a suite, and says what it will do. */
#include "harness/cli/cases.h"

static void print_warnings(const text_list *warnings)
{
    FOR_EACH (warning, *warnings)
        fprintf(stderr, "%s\n", *warning);
}

static bool check_suite(const char *path, const struct node *node, struct error *error)
{
    case_list cases = {0};
    text_list warnings = {0};

    if (!cases_read(path, node, &(struct options){0}, &cases, error))
        return false;
    FOR_EACH (each, cases)
        add_all_once(&warnings, &(*each)->task.plan.warnings);
    print_warnings(&warnings);
    printf("%s is a valid suite of %s\n", path, format_count(cases.count, "case"));
    cases_print(&cases, stdout);
    return true;
}

static bool check_plan(const char *path, const struct node *node, struct error *error)
{
    struct plan plan;

    if (!plan_read(path, node, &plan, error) || !plan_check_events(&plan, error))
        return false;
    print_warnings(&plan.warnings);
    plan_explain(&plan, stdout);
    return true;
}

bool command_check(const struct command_line *line, enum exit_status *status, struct error *error)
{
    const char *path = line->words[0];
    const struct node *node;

    if (!path || line->words[1] || (*path == '-' && path[1]))
        return FAIL(error, EXIT_USAGE, "check takes %s: %s", syntaxes[COMMAND_CHECK].operands,
                    usage_of(&syntaxes[COMMAND_CHECK]));
    *status = EXIT_PASS;
    return node_load("plan", path, &node, error) &&
           (node_get(node, "cases") ? check_suite(path, node, error)
                                    : check_plan(path, node, error));
}
