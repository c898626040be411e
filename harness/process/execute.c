#include "harness/process/execute.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "common/clock.h"
#include "harness/process/capture.h"
#include "harness/process/environment.h"
#include "harness/process/keeper.h"
#include "harness/process/signals.h"
#include "harness/state/answers.h"
#include "harness/state/collect.h"
#include "harness/util/files.h"

/* How long processes that do not use CUDA may outlive the command. */
#define GRACE (2 * SECOND)

/* A turn of the main loop that takes longer was held up, by a pager or by Ctrl-Z. */
#define STALL (300 * MILLISECOND)

enum {
    TICK_MS = 50
};

struct execution {
    const struct job *job;
    struct run *run;
    struct state state;
    struct launch launch;
    struct keeper keeper;
    struct answers answers;
    struct capture out, err;

    uint64_t started_at, last_turn, time_stalled;
    uint64_t idle_since; /* when the command and its last CUDA process ended, or 0 */
    bool command_ended, all_ended, killing, said_waiting;
};

static const rule_list no_rules;

static void close_streams(struct launch *launch)
{
    for (size_t i = 0; i < COUNT_OF(launch->streams); i++)
        close_file(&launch->streams[i]);
}

/* If the tenant has died, that is noticed when the run is over. */
static void follow_cap(void *owner)
{
    const struct execution *execution = owner;
    tenant_follow_cap(execution->job->tenant, execution->state.run);
}

static bool start(struct execution *execution, struct error *error)
{
    const struct job *job = execution->job;
    struct launch *launch = &execution->launch;
    struct run *run = execution->run;
    text_list environment = {0};

    if (!state_create(&execution->state, job->plan, job->with_faults, error) ||
        !environment_build(job->plan, &execution->state, &environment, error) ||
        !input_begin_run(job->input, &launch->streams[0], error) ||
        !capture_open(&execution->out, job->quiet ? -1 : STDOUT_FILENO, &run->out,
                      &launch->streams[1], error) ||
        !capture_open(&execution->err, job->quiet ? -1 : STDERR_FILENO, &run->err,
                      &launch->streams[2], error))
        return false;
    launch->command = job->command;
    launch->environment = environment.items;
    launch->state = &execution->state;
    tenant_describe(job->tenant, execution->state.run);
    follow_cap(execution);
    run->was_crowded =
        execution->state.run->plan.memory.occupied && !execution->state.run->cap_occupied;
    state_start_clock(&execution->state);
    execution->started_at = execution->last_turn = now();
    if (!keeper_start(&execution->keeper, launch, error))
        return false;
    close_streams(launch);
    execution->answers = (struct answers){
        .state = &execution->state,
        .rules = job->with_faults ? &job->plan->rules : &no_rules,
        .symbolizer = job->symbolizer,
        .follow_cap = follow_cap,
        .owner = execution,
    };
    return answers_start(&execution->answers, error);
}

static bool cannot_start(const char *program, int reason, struct error *error)
{
    const char *cause = strerror(reason);

    if (reason == ENOENT && access(program, F_OK) == 0)
        cause = strchr(program, '/') ? "its interpreter or loader is missing"
                                     : format("not in PATH; did you mean ./%s?", program);
    return FAIL(error, EXIT_USAGE, "cannot start %s: %s", program, cause);
}

static bool hear_keeper(struct execution *execution, struct error *error)
{
    struct keeper_message message = keeper_receive(&execution->keeper);

    if (message.news == KEEPER_CANNOT_START)
        return cannot_start(execution->job->command[0], message.value, error);
    if (message.news == KEEPER_LOST)
        return FAIL(error, EXIT_INTERNAL, "the process that watches the run was killed");
    if (message.news == KEEPER_COMMAND_ENDED) {
        execution->command_ended = true;
        execution->run->ending = execution->killing ? (struct ending){ENDED_BY_HARNESS, 0}
                                                    : ending_of_status(message.value);
    }
    execution->all_ended = message.news == KEEPER_ALL_ENDED;
    return true;
}

/* The program is not charged for time in which it may have been waiting for the harness. */
static uint64_t time_used(struct execution *execution)
{
    uint64_t time = now();

    if (time - execution->last_turn > STALL)
        execution->time_stalled += time - execution->last_turn;
    execution->last_turn = time;

    uint64_t waited = execution->answers.time_spent + execution->time_stalled;
    uint64_t elapsed = time - execution->started_at;
    return elapsed > waited ? elapsed - waited : 0;
}

/* True while the command, or a CUDA process that it left behind, is running. */
static bool is_working(struct execution *execution)
{
    if (!execution->command_ended)
        return true;

    const char *name = state_running_cuda_process(&execution->state);
    if (name && !execution->said_waiting)
        fprintf(stderr, "cufault: the command has ended; waiting for %s\n", name);
    execution->said_waiting |= name != NULL;
    return name != NULL;
}

static void enforce_limits(struct execution *execution)
{
    uint64_t timeout = execution->job->timeout;
    bool overdue;

    if (is_working(execution)) {
        execution->idle_since = 0;
        overdue = timeout && time_used(execution) > timeout && !execution->answers.busy;
        execution->run->timed_out = overdue;
    } else {
        execution->idle_since = execution->idle_since ? execution->idle_since : now();
        overdue = now() - execution->idle_since > GRACE;
    }
    if (overdue) {
        execution->killing = true;
        keeper_kill_all(&execution->keeper);
    }
}

static bool supervise(struct execution *execution, struct error *error)
{
    while (!execution->all_ended && !signals_interruption()) {
        struct pollfd sources[] = {{execution->keeper.socket, POLLIN, 0},
                                   {execution->out.pipe, POLLIN, 0},
                                   {execution->err.pipe, POLLIN, 0},
                                   input_wanted(execution->job->input)};

        poll(sources, COUNT_OF(sources), TICK_MS);
        if (sources[1].revents)
            capture_read(&execution->out);
        if (sources[2].revents)
            capture_read(&execution->err);
        if (sources[3].revents)
            input_relay(execution->job->input);
        if (sources[0].revents && !hear_keeper(execution, error))
            return false;
        if (!sources[0].revents && !execution->killing)
            enforce_limits(execution);
    }
    return execution->all_ended;
}

static bool conclude(struct execution *execution, struct error *error)
{
    execution->run->duration = now() - execution->started_at;
    if (!capture_finish(&execution->out, error) || !capture_finish(&execution->err, error))
        return false;
    answers_stop(&execution->answers);
    collect_run(&execution->answers, execution->run);
    return tenant_follow_cap(execution->job->tenant, NULL) ||
           FAIL(error, EXIT_INTERNAL,
                "the process that occupies the card was killed during the run");
}

static void clean_up(struct execution *execution)
{
    keeper_dismiss(&execution->keeper);
    answers_stop(&execution->answers);
    close_streams(&execution->launch);
    capture_close(&execution->out);
    capture_close(&execution->err);
    input_end_run(execution->job->input);
    state_remove(&execution->state);
}

bool execute(const struct job *job, struct run *run, struct error *error)
{
    struct execution execution = {
        .job = job,
        .run = run,
        .launch.streams = {-1, -1, -1},
        .keeper.socket = -1,
        .out = CAPTURE_CLOSED,
        .err = CAPTURE_CLOSED,
    };

    run->timeout = job->timeout;
    run->out.log = format("%s.stdout", job->log_prefix);
    run->err.log = format("%s.stderr", job->log_prefix);
    signals_catch();
    bool done =
        start(&execution, error) && supervise(&execution, error) && conclude(&execution, error);
    clean_up(&execution);
    signals_restore();
    if (!signals_interruption())
        return done;
    *error = (struct error){EXIT_INTERNAL, NULL, "interrupted", signals_interruption()};
    return false;
}
