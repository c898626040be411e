#include "harness/process/time_limits.h"

#include "common/clock.h"

/* Processes that do not use CUDA may outlive the command for this long. */
#define GRACE (2 * SECOND)

/* A program may sleep for this long before it retries, and not seem to be stuck. */
#define USUAL_PAUSE (2 * SECOND)

/* A turn of the main loop that takes longer was held up, by a pager or by Ctrl-Z. */
#define STALL (300 * MILLISECOND)

enum {
    FAULTS_OF_A_LOOP = 50 /* So many faults in the later part of a run show a retry loop. */
};

/* True while the command, or a CUDA process that it left behind, is running. */
static bool is_working(struct execution *execution)
{
    if (!execution->command_ended)
        return true;

    entry_list running = state_running(&execution->state, PROCESS_USED_CUDA);
    if (running.count && !execution->said_waiting)
        fprintf(stderr, "cufault: the command has ended; waiting for %s\n",
                state_process_name(running.items[0]));
    execution->said_waiting |= running.count > 0;
    return running.count > 0;
}

void execution_look_at_hang(struct execution *execution)
{
    const struct state_run *shared = execution->state.run;
    bool may_retry_start = execution->run->timed_out && shared->fault_clock && !shared->peak_bytes;

    if (execution->snapshot.state)
        return;
    crash_tracer_stop(&execution->crashes);
    execution->snapshot = hang_snapshot_take(&execution->state, may_retry_start);
}

void execution_give_up(struct execution *execution)
{
    const struct run *run = execution->run;

    if ((run->timed_out && !run->cut_short) || run->server.was_forced)
        execution_look_at_hang(execution);
    execution->killing = true;
    execution->state.run->holds_are_over = true;
    reaper_kill_all(&execution->reaper);
    server_run_dismiss(&execution->server);
}

/* Keeps the time since the last turn from counting against the program. */
static void deadline_pause(struct deadline *deadline)
{
    uint64_t time = now();

    deadline->time_stalled += time - deadline->last_turn;
    deadline->last_turn = time;
}

/* The program is not charged for time in which it may have been waiting for the harness. */
static uint64_t time_used(struct deadline *deadline, const struct site_resolver *resolver)
{
    if (now() - deadline->last_turn > STALL)
        deadline_pause(deadline);
    deadline->last_turn = now();
    return sub_sat(deadline->last_turn - deadline->started_at,
                   resolver->time_spent + deadline->time_stalled);
}

/*
 * Whoever gives a timeout has said how long to wait. And a program that sleeps while the plan holds
 * its work back is waiting for that work.
 */
static void allow_for_pauses(struct execution *execution)
{
    const struct job *job = execution->job;
    uint64_t end = execution->state.run->paused_until;

    if (end && job->timeout && !job->plan->timeout && !plan_has_delay(job->plan))
        execution->run->timeout =
            job->timeout + pauses_follow(&execution->deadline.pauses, now(), end) * SECOND;
}

/*
 * The older of the two samples was taken between a quarter and half of the way through the run. The
 * faults since then are the late ones, which tell an endless retry loop from a hang.
 */
static bool deadline_has_passed(struct execution *execution)
{
    const struct job *job = execution->job;
    const struct site_resolver *resolver = &execution->resolver;
    struct deadline *deadline = &execution->deadline;
    struct run *run = execution->run;
    uint64_t used = time_used(deadline, resolver);
    uint64_t clock = resolver->state->run->fault_clock;

    if (used >= 2 * deadline->sampled_at) {
        deadline->sampled_at = used;
        deadline->samples[0] = deadline->samples[1];
        deadline->samples[1] = clock;
    }
    allow_for_pauses(execution);
    if (resolver->busy)
        return false;
    run->late_faults_from = deadline->samples[0] + 1;
    run->timed_out = run->timeout && used > run->timeout;
    run->cut_short = !run->timed_out && job->loop_timeout && used > job->loop_timeout &&
                     clock - deadline->samples[0] >= FAULTS_OF_A_LOOP;
    run->timed_out |= run->cut_short;
    return run->timed_out;
}

/* True for a first baseline that is a server, although the plan does not say so. */
static bool waits_in_vain(struct execution *execution)
{
    const struct job *job = execution->job;
    struct run *run = execution->run;

    if (job->with_faults || job->baseline || run->server.is_server || execution->resolver.busy)
        return false;
    run->timed_out = idle_watch_follow(&execution->idle_watch, &execution->state, run);
    return run->timed_out;
}

/*
 * True for a run that has been idle for so long after a fault that it is likely to be deadlocked. A
 * server is idle by nature, and so is a program that waits for work that the plan holds back.
 */
static bool seems_deadlocked(struct execution *execution)
{
    const struct job *job = execution->job;
    struct run *run = execution->run;
    uint64_t faults = execution->state.run->fault_clock;

    if (!job->loop_timeout || !faults || run->server.is_server || plan_has_delay(job->plan) ||
        execution->resolver.busy ||
        !idle_watch_exceeds(&execution->idle_watch, &execution->state, run,
                            job->loop_timeout + USUAL_PAUSE))
        return false;
    run->timed_out = run->cut_short = true;
    run->late_faults_from = faults + 1;
    execution_look_at_hang(execution);
    return true;
}

/*
 * Ends a run that has had its time. Which limit applies depends on the run's state: none while gdb
 * or a health watch is running, the time to stop for a server whose work is done, the timeout while
 * the program works, and otherwise GRACE for the processes that it has left behind.
 */
void time_limits_enforce(struct execution *execution)
{
    enum server_phase phase = execution->server.phase;
    struct state_run *run = execution->state.run;
    bool overdue = false;
    bool awaits_fork_server =
        execution->is_fork_server && run->fork_server.phase == FORK_SERVER_WANTED;

    if ((execution->job->with_debugger && debugger_follow(&execution->debugger, run)) ||
        health_watch_is_busy(&execution->server.health)) {
        deadline_pause(&execution->deadline);
    } else if (phase >= SERVER_SETTLING) {
        overdue = execution->run->server.was_forced = server_run_is_overdue(&execution->server);
    } else if (awaits_fork_server || phase != SERVER_NONE || is_working(execution)) {
        execution->idle_since = 0;
        overdue = deadline_has_passed(execution) || waits_in_vain(execution) ||
                  seems_deadlocked(execution);
    } else {
        execution->idle_since = execution->idle_since ? execution->idle_since : now();
        overdue = now() - execution->idle_since > GRACE;
    }
    if (overdue)
        execution_give_up(execution);
}
