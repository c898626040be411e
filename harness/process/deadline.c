#include "harness/process/deadline.h"

#include "common/clock.h"
#include "common/sizes.h"

/* A turn of the main loop that takes longer was held up, by a pager or by Ctrl-Z. */
#define STALL (300 * MILLISECOND)

enum {
    FAULTS_OF_A_LOOP = 50 /* So many faults in the later part of a run show that it is in a loop. */
};

void deadline_start(struct deadline *deadline)
{
    deadline->started_at = deadline->last_turn = now();
}

void deadline_pause(struct deadline *deadline)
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
    return beyond(deadline->last_turn - deadline->started_at,
                  resolver->time_spent + deadline->time_stalled);
}

/*
 * The older of the two samples was taken between a quarter and half of the way through the run. The
 * faults since then are the late ones, which tell an endless retry loop from a hang.
 */
bool deadline_has_passed(struct deadline *deadline, const struct site_resolver *resolver,
                         struct run *run)
{
    uint64_t used = time_used(deadline, resolver);
    uint64_t clock = resolver->state->run->fault_clock;

    if (used >= 2 * deadline->sampled_at) {
        deadline->sampled_at = used;
        deadline->samples[0] = deadline->samples[1];
        deadline->samples[1] = clock;
    }
    if (resolver->busy)
        return false;
    run->late_faults_from = deadline->samples[0] + 1;
    run->timed_out = deadline->timeout && used > deadline->timeout;
    run->cut_short = !run->timed_out && deadline->loop_timeout && used > deadline->loop_timeout &&
                     clock - deadline->samples[0] >= FAULTS_OF_A_LOOP;
    run->timed_out |= run->cut_short;
    return run->timed_out;
}
