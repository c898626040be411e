#include "harness/process/execute.h"

#include <string.h>

#include "common/clock.h"
#include "harness/process/execution.h"
#include "harness/process/signals.h"
#include "harness/util/escape.h"

enum {
    LONGEST_TICK_MS = 20
};

static bool execute_once(const struct job *job, bool forked, struct run *run, struct error *error)
{
    struct execution execution = execution_begin(job, run);

    run->forked = forked;

    bool done = execution_start(&execution, error) && execution_supervise(&execution, error) &&
                execution_conclude(&execution, error);
    run->forked &= execution_has_begun(&execution);
    return execution_clean_up(&execution, error) && done;
}

bool execute(const struct job *job, struct run *run, struct error *error)
{
    if (job->origin) {
        bool done = execute_once(job, true, run, error);

        if (run->forked || signals_interruption())
            return done;
    }
    return execute_once(job, false, run, error);
}

/* Files are dated by a clock that may lag. Those made after this returns are dated later. */
static uint64_t settled_file_time(void)
{
    uint64_t time = time_on(CLOCK_REALTIME);

    for (int waited = 0; waited < LONGEST_TICK_MS && time_on(CLOCK_REALTIME_COARSE) <= time;
         waited++)
        poll(NULL, 0, 1);
    return time;
}

/* Takes the process and its state out of the execution's hands. */
static const char *keep_origin(struct execution *execution, struct origin *origin)
{
    const struct origin_state *state = &execution->state.run->origin;

    if (state->phase == ORIGIN_REFUSED)
        return valid_utf8(COPY_FIELD(state->refusal));
    if (execution->run->server.was_ready)
        return "it is ready before it starts CUDA";
    if (state->phase != ORIGIN_READY)
        return "it did not get as far as cuInit";
    if (execution->run->out.truncated || execution->run->err.truncated)
        return "it prints too much before it starts CUDA";
    answers_stop(&execution->answers);
    *origin = (struct origin){
        .started_at = origin->started_at,
        .stopped_at = settled_file_time(),
        .state = execution->state,
        .keeper = execution->keeper,
        .environment = execution->launch.environment,
        .out = execution->run->out,
        .err = execution->run->err,
        .input_consumed = input_consumed(execution->job->input, execution->launch.streams[0]),
        .lost_threads = state->lost_threads,
    };
    execution->state = (struct state){0};
    execution->keeper = (struct keeper){.socket = -1};
    return NULL;
}

bool execute_as_origin(const struct job *job, struct origin *origin, const char **refusal,
                       struct error *error)
{
    struct execution execution = execution_begin(job, NEW(struct run));

    *origin = (struct origin){.keeper.socket = -1, .started_at = settled_file_time()};
    execution.is_origin = true;

    bool done = execution_start(&execution, error) && execution_supervise(&execution, error) &&
                capture_finish(&execution.out, NULL, error) &&
                capture_finish(&execution.err, NULL, error) &&
                audit_state(&execution.state, false, error);
    if (done)
        *refusal = keep_origin(&execution, origin);
    return execution_clean_up(&execution, error) && done;
}
