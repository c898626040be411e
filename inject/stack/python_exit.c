#include "inject/stack/python_exit.h"

#include <string.h>

#include "common/rare.h"
#include "inject/python/interpreter.h"
#include "inject/stack/roots.h"
#include "inject/state/journal.h"
#include "inject/state/process_state.h"

static _Atomic bool is_arranged;

/* Tensors that are garbage go first. Later releases are the teardown's, and are not recorded. */
static void settle_tensors(void)
{
    if (this_process.ledger.tensor_bytes)
        interpreter_run(collect_script);
    process_lock();
    this_process.tensors_are_final = true;
    if (this_process.journal.header)
        this_process.journal.header->tensors_are_final = true;
    process_unlock();
}

static void note_random_states(struct journal_header *header)
{
    struct address_range states = interpreter_run(random_states_script);

    if (states.end - states.start == sizeof header->random_states)
        // NOLINTNEXTLINE(performance-no-int-to-ptr)
        memcpy(header->random_states, (const void *)states.start, sizeof header->random_states);
}

static void note_holdings(void)
{
    settle_tensors();
    if (this_process.journal.header)
        note_random_states(this_process.journal.header);
    if (roots_are_wanted())
        journal_open()->roots.python_values = interpreter_run(values_script);
}

static int register_at_exit(void *unused)
{
    (void)unused;
    interpreter_call_at_exit(note_holdings);
    return 0;
}

void python_exit_now(void)
{
    if (is_arranged && !process_is_locked_here() && interpreter_is_ours())
        note_holdings();
}

RARE void python_exit_arrange(void)
{
    if (!is_arranged)
        is_arranged = interpreter_call_soon(register_at_exit);
}
