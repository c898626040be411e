/*
 * Follows the signals that one process of the run sends to another. A worker that its parent kills
 * has not crashed, and `timeout` sends a signal when its time is up.
 */
#include <errno.h>
#include <signal.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/sizes.h"
#include "common/uncancelled.h"
#include "inject/base/interposition.h"
#include "inject/state/session.h"

DECLARE_REAL(kill)
DECLARE_REAL(killpg)

enum {
    NAP_US = 50000 /* The hooks of sleep would take a long one for a pause before a retry. */
};

static void wait_until(uint64_t end)
{
    while (now() < end)
        uncancelled_sleep(NAP_US);
}

/*
 * Returns when no call of the run has failed for the time of the reprieve, nor just after a pause
 * that was under way then. If a retry loop has no end, this waits until the run's timeout.
 */
static void await_last_failure(const struct state_run *run)
{
    static _Atomic uint64_t last_seen; /* The signals to further workers need not wait again. */

    for (uint64_t clock; (clock = run->fault_clock) != last_seen; last_seen = clock) {
        session.process->flags |= PROCESS_HELD_A_SIGNAL;
        wait_until(now() + run->plan.reprieve);
        if (run->fault_clock == clock)
            wait_until(run->paused_until + SHORTEST_RETRY_PAUSE);
    }
}

/* `target` is a process, or a group as kill() spells it. */
static void note_killed(struct state_run *run, pid_t target)
{
    pid_t group = target ? -target : getpgrp();

    for (uint32_t i = 0; i < min_u64(run->process_count, MAX_PROCESSES); i++) {
        struct state_process *other = &run->processes[i];

        if ((other->flags & PROCESS_LISTED) && !(other->flags & PROCESS_REAPED) &&
            other->pid != getpid() &&
            (target > 0 ? other->pid == target : getpgid(other->pid) == group))
            other->flags |= PROCESS_KILLED_BY_PEER;
    }
}

static void before_signal(pid_t target, int signal)
{
    int saved_errno = errno;

    if (!signal || !session.process || target == getpid())
        return;
    session.process->flags |= PROCESS_SIGNALLED;
    if (session.run->plan.reprieve && is_dismissal(signal))
        await_last_failure(session.run);
    if (signal == SIGKILL)
        note_killed(session.run, target);
    errno = saved_errno;
}

EXPORT int kill(pid_t pid, int signal)
{
    before_signal(pid, signal);
    return REAL(kill)(pid, signal);
}

/* The C library's killpg() does not go through the hook above. */
EXPORT int killpg(pid_t group, int signal)
{
    if (group >= 0)
        before_signal(-group, signal);
    return REAL(killpg)(group, signal);
}
