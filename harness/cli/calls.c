/* `cufault calls` */
#include <stdio.h>

#include "common/calls/calls.h"
#include "common/calls/statuses.h"
#include "harness/cli/commands.h"

static const char *documented_statuses(const struct call *call)
{
    text_list codes = {0};

    for (const uint16_t *code = call->statuses; *code; code++)
        PUSH(codes, format("%d", *code));
    return join(&codes, ",");
}

static void print_calls(bool failable)
{
    text_list printed = {0};

    for (const struct call *call = calls; call < calls + CALL_COUNT; call++) {
        if (class_can_fail(call->class) != failable || list_has(&printed, call->name))
            continue;
        PUSH(printed, call->name);

        const char *runtime = *call->runtime_names ? call->runtime_names : "-";
        if (failable)
            printf("  %-7s %-27s %-32s %s\n", class_names[call->class], call->name,
                   documented_statuses(call), runtime);
        else
            printf("  %-35s %s\n", call->name, runtime);
    }
}

bool command_calls(const struct command_line *line, enum exit_status *status, struct error *error)
{
    if (line->words[0])
        return FAIL(error, EXIT_USAGE, "calls takes no arguments");

    puts("Calls that a rule can fail, by default with status 2:");
    printf("  %-7s %-27s %-32s %s\n", "CLASS", "DRIVER NAME", "STATUSES", "RUNTIME NAMES");
    print_calls(true);
    puts("\nCalls that are watched, and can be named in a call:NAME event:");
    print_calls(false);
    puts("\nStatuses for 'error', by number or by either name:");
    for (const struct status *each = statuses; each < statuses + status_count; each++)
        if (!each->sticky)
            printf("  %3d  %-42s %s\n", each->code, each->driver_name, each->runtime_name);
    *status = EXIT_PASS;
    return true;
}
