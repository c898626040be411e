#include "inject/stack/python_values.h"

#include "common/rare.h"
#include "inject/python/interpreter.h"
#include "inject/stack/roots.h"
#include "inject/state/journal.h"
#include "inject/state/session.h"

static _Atomic bool is_arranged;

static void list_values(void)
{
    if (roots_are_wanted())
        journal_open()->roots.python_values = interpreter_run(values_script);
}

static int register_at_exit(void *unused)
{
    (void)unused;
    interpreter_call_at_exit(list_values);
    return 0;
}

void python_values_list_now(void)
{
    if (is_arranged && interpreter_is_ours())
        list_values();
}

RARE void python_values_arrange(void)
{
    if (!is_arranged && session.run->exit_queries & EXIT_POINTER_SEARCH)
        is_arranged = interpreter_call_soon(register_at_exit);
}
