/* `cufault check` */
#include "harness/cli/commands.h"
#include "harness/plan/explain.h"

bool command_check(const struct command_line *line, enum exit_status *status, struct error *error)
{
    struct plan plan;

    if (!line->words[0] || line->words[1] || line->words[0][0] == '-')
        return FAIL(error, EXIT_USAGE, "check takes one plan: cufault check PLAN");
    if (!plan_load(line->words[0], &plan, error))
        return false;
    FOR_EACH (warning, plan.warnings)
        fprintf(stderr, "%s\n", *warning);
    plan_explain(&plan, stdout);
    *status = EXIT_PASS;
    return true;
}
