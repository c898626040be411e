/* Tells what followed from a sticky status. */
#include "harness/verdict/checks.h"

void note_poison(const struct evidence *evidence, struct verdict *verdict)
{
    FOR_EACH (process, evidence->run->processes) {
        const struct status *status = status_by_code(API_DRIVER, process->poison);

        if (!status)
            continue;
        PUSH(verdict->notes,
             (struct remark){
                 .kind = "sticky",
                 .message = format("%s poisoned the context, and failed %s", status->name,
                                   format_count(process->poisoned_calls, "later call")),
                 .count = process->poisoned_calls,
                 .process = process,
             });
        if (process->outlived_poison)
            add_once(&verdict->unchecked, "whether a reset cures a real sticky error: a real "
                                          "driver may refuse the process any new context");
    }
}
