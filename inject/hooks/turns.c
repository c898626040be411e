#include "inject/hooks/turns.h"

#include <unistd.h>

#include "common/clock.h"
#include "common/uncancelled.h"

/* The thread whose turn it is may need a lock of the loader's that the waiting one holds. */
#define PATIENCE (5 * SECOND)

enum {
    PAUSE_US = 200
};

/* A process id, so that a forked child does not wait for its parent's thread. */
static _Atomic pid_t taken;

void turns_take(struct invocation *call)
{
    if (calls[call->id].effect != EFFECT_PRIMARY_START)
        return;

    uint64_t deadline = now() + PATIENCE;
    pid_t self = getpid();
    while (atomic_exchange(&taken, self) == self) {
        if (now() > deadline)
            return;
        uncancelled_sleep(PAUSE_US);
    }
    call->has_turn = true;
}

void turns_end(const struct invocation *call)
{
    if (call->has_turn)
        taken = 0;
}
