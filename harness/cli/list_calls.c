/* `cufault calls` lists the calls, classes and statuses that a plan can name. */
#include "common/calls/calls.h"
#include "harness/cli/commands.h"

static const char *documented_statuses(const struct call *call)
{
    text_list codes = {0};

    for (const uint16_t *code = call->statuses; *code; code++)
        PUSH(codes, format("%d", *code));
    return join(&codes, ",");
}

static void print_calls(enum call_class class)
{
    text_list printed = {0};

    for (enum call_id id = 0; id < CALL_COUNT; id++) {
        const struct call *call = &calls[id];
        if (call->class != class || call_api(id) == API_RUNTIME || list_has(&printed, call->name))
            continue;
        PUSH(printed, call->name);

        const char *runtime = *call->runtime_names ? call->runtime_names : "-";
        if (class_can_fail(class))
            printf("  %-8s %-45s %-38s %s\n", class_names[class], call->name,
                   documented_statuses(call), runtime);
        else
            printf("  %-54s %s\n", call->name, runtime);
    }
}

static void print_statuses(void)
{
    for (const struct status *each = statuses; each < statuses + status_count; each++) {
        if (each == statuses || each->api != each[-1].api)
            printf("\nStatuses of %s for 'error', by number or by name:\n", api_names[each->api]);
        if (each->runtime_name)
            printf("  %4d  %-42s %s%s\n", each->code, each->name, each->runtime_name,
                   each->sticky ? " (sticky)" : "");
        else
            printf("  %4d  %s\n", each->code, each->name);
    }
}

bool command_calls(const struct command_line *line, enum exit_status *status, struct error *error)
{
    if (line->words[0])
        return FAIL(error, EXIT_USAGE, "calls takes no arguments");

    puts("Calls that a rule can fail, by default with the first of their statuses:");
    printf("  %-8s %-45s %-38s %s\n", "CLASS", "NAME", "STATUSES", "RUNTIME NAMES");
    for (enum call_class class = 0; class < CLASS_NONE; class ++)
        print_calls(class);
    puts("\nCalls that are watched, and can be named in a call:NAME event:");
    print_calls(CLASS_NONE);
    print_statuses();
    *status = EXIT_PASS;
    return true;
}
