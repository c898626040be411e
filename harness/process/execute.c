/*
 * A run has four steps: start_run(), supervise(), conclude() and clean_up().
 *
 * The command is not the harness's child. A reaper stands between them, and reports on a socket
 * when the command has ended and when all its descendants have. Meanwhile, the harness's threads
 * share the work:
 *
 * - The main thread runs supervise(). It moves input and output, and enforces the time limits.
 * - The site resolver's thread answers the queries for which the program's processes wait.
 * - In a run with faults, one thread for each process traces it, to see where it crashes.
 *
 * The other threads are stopped before conclude() reads the run state into a `struct run`.
 */
#include "harness/process/execute.h"

#include <unistd.h>

#include "common/clock.h"
#include "harness/files/undo.h"
#include "harness/process/environment.h"
#include "harness/process/signals.h"
#include "harness/process/time_limits.h"
#include "harness/state/collect.h"
#include "harness/state/validate_fields.h"
#include "harness/util/escape.h"
#include "harness/util/files.h"
#include "harness/verdict/piles.h"

#define SPARE_HOLD (60 * SECOND)
#define HOLD_WITHOUT_TIMEOUT (3600 * SECOND)

enum {
    TICK_MS = 50,            /* The loop takes a turn at least this often. */
    FORK_SERVER_TICK_MS = 2, /* Nothing wakes the loop when a fork server is ready. */
    LONGEST_CLOCK_LAG_MS = 20,
};

/* If the GPU helper has died, conclude() notices that. */
static void follow_cap(void *owner)
{
    const struct execution *execution = owner;
    gpu_helper_follow_cap(execution->job->gpu_helper, execution->state.run);
}

static void meet_process(void *owner, uint32_t index)
{
    struct execution *execution = owner;
    crash_tracer_watch(&execution->crashes, index);
}

static void see_exit(void *owner, uint32_t index, uint32_t queries)
{
    struct execution *execution = owner;

    if (queries & EXIT_POINTER_SEARCH)
        PUSH(execution->exit_searches, pointer_search_run(&execution->state, index));
    if (queries & EXIT_UNTRACE)
        crash_tracer_release(&execution->crashes, index);
}

/*
 * A process can only have one tracer, and gdb needs to be that. A run without faults, such as a
 * profile, is not traced either, so as to disturb it less.
 */
static bool watches_crashes(const struct job *job)
{
    return job->with_faults && !job->with_debugger &&
           (job->plan->rules.count || memory_is_limited(&job->plan->memory));
}

static bool open_streams(struct execution *execution, struct error *error)
{
    const struct job *job = execution->job;
    const struct fork_server *fork_server =
        execution->run->forked ? job->fork_server : &(struct fork_server){0};
    int *streams = execution->launch.streams;

    if (!input_begin_run(job->input, fork_server->input_consumed, &streams[0], error) ||
        !capture_open(&execution->out, job->quiet ? -1 : STDOUT_FILENO, &execution->run->out,
                      &streams[1], error) ||
        !capture_open(&execution->err, job->quiet ? -1 : STDERR_FILENO, &execution->run->err,
                      &streams[2], error))
        return false;
    execution->out.spool_limit = job->compared_output;
    capture_add(&execution->out, fork_server->out.text, fork_server->out.size);
    capture_add(&execution->err, fork_server->err.text, fork_server->err.size);
    return true;
}

static bool prepare(struct execution *execution, struct error *error)
{
    const struct job *job = execution->job;
    struct launch *launch = &execution->launch;
    text_list environment = {0};
    /*
     * A forked run's state lies inside its fork server's, because that server's reaper may kill the
     * run's own reaper, and must then remove both.
     */
    const char *home = execution->run->forked ? job->fork_server->state.folder : NULL;

    if (!state_create(&execution->state, home, job->plan, job->with_faults, error) ||
        !environment_build(job->plan, &execution->state, job->devices, &environment, error) ||
        !open_streams(execution, error))
        return false;
    launch->command = job->command;
    launch->heeded_signal = job->plan->server.ready.text ? job->plan->server.stop_signal : 0;
    launch->environment = environment.items;
    launch->state = execution->server.clients.state = &execution->state;
    if (execution->is_fork_server)
        fork_server_ask_for(launch);
    if (job->counts_matches)
        plan_compile_filters(job->plan, &execution->state.run->plan);
    execution->state.run->plan.disturbance = job->disturbance;
    execution->state.run->plan.extra_hold = job->extra_hold;
    execution->state.run->plan.reprieve = job->reprieve;
    execution->state.run->plan.holds_host = job->holds_host;
    execution->state.run->plan.keeps_order = job->keeps_order;
    execution->state.run->plan.logs_operations |= job->keeps_order;
    execution->state.run->plan.longest_hold =
        job->timeout ? 2 * job->timeout + SPARE_HOLD : HOLD_WITHOUT_TIMEOUT;
    /* A health watch may take `within`, and as long again for its last check. */
    if (job->plan->server.health_check)
        execution->state.run->plan.longest_hold += 2 * job->plan->server.health_time;
    if (job->with_debugger)
        execution->state.run->debuggee = DEBUGGER_WANTED;
    execution->state.run->exit_queries = (job->searches_pointers ? EXIT_POINTER_SEARCH : 0) |
                                         (watches_crashes(job) ? EXIT_UNTRACE : 0);
    if (job->undo_folder &&
        !undo_describe(job->undo_folder, home ? home : execution->state.folder,
                       job->with_faults || job->baseline, &execution->state.run->undo, error))
        return false;
    gpu_helper_describe(job->gpu_helper, execution->state.run);
    follow_cap(execution);
    execution->run->was_crowded =
        execution->state.run->plan.memory.occupied && !execution->state.run->cap_occupied;
    return true;
}

static bool start_run(struct execution *execution, struct error *error)
{
    const struct job *job = execution->job;
    struct launch *launch = &execution->launch;
    static const rule_list no_rules;

    if (!prepare(execution, error))
        return false;
    state_seal(&execution->state);
    execution->deadline.started_at = execution->deadline.last_turn = now();
    if (execution->run->forked
            ? !fork_server_fork(job->fork_server, &execution->reaper, launch, job->is_beside_others)
            : !reaper_start(&execution->reaper, launch, error))
        return false;
    /* A fork server's input stays open here, to tell later how much of it was read. */
    for (size_t i = execution->is_fork_server; i < COUNT_OF(launch->streams); i++)
        close_file(&launch->streams[i]);
    execution->crashes.state = &execution->state;
    execution->resolver = (struct site_resolver){
        .state = &execution->state,
        .rules = job->with_faults || job->counts_matches ? &job->plan->rules : &no_rules,
        .catalog = job->catalog,
        .plan = job->plan,
        .baseline = job->baseline,
        .piles = job->with_faults ? piles_to_search(job->plan, job->baseline) : NULL,
        .follow_cap = follow_cap,
        .meet_process = watches_crashes(job) ? meet_process : NULL,
        .see_exit = see_exit,
        .owner = execution,
    };
    return site_resolver_start(&execution->resolver, error);
}

static bool hear_reaper(struct execution *execution, struct error *error)
{
    struct reaper_message message;

    if (!reaper_receive(&execution->reaper, execution->job->command[0], &message, error))
        return false;
    if (message.type == REAPER_ALL_ENDED && message.value)
        return fail_on_damage("the run file", error);
    if (message.type == REAPER_COMMAND_ENDED) {
        execution->command_ended = true;
        execution->run->ending = execution->killing ? (struct ending){ENDED_BY_HARNESS, 0}
                                                    : ending_of_status(message.value);
    }
    execution->all_ended = message.type == REAPER_ALL_ENDED;
    return true;
}

/* A daemon may start CUDA after the command that launched it has ended. */
static bool server_lives(const struct execution *execution)
{
    if (execution->server.phase == SERVER_STARTING && !execution->run->ending.code)
        return !execution->all_ended || execution->out.pipe >= 0 || execution->err.pipe >= 0;
    return !execution->command_ended || state_running(&execution->state, PROCESS_USED_CUDA).count;
}

/*
 * A server that dies of its stop signal cannot ask for a search as it exits, so it gets one before.
 */
static void search_server_for_pointers(struct execution *execution)
{
    const struct state *state = &execution->state;
    entry_list running = state_running(state, PROCESS_USED_CUDA);

    FOR_EACH (process, running)
        PUSH(execution->server_searches,
             pointer_search_run(state, (uint32_t)(*process - state->run->processes)));
}

/* A server that is ready before it has started CUDA cannot be a fork server, and is not driven. */
static bool follow_server(struct execution *execution, struct error *error)
{
    struct server_run *server = &execution->server;

    if (server->phase == SERVER_NONE)
        return true;
    if (execution->run->server.was_silent)
        execution_look_at_hang(execution);
    if (server->phase == SERVER_SETTLED && execution->job->searches_pointers)
        search_server_for_pointers(execution);
    if (!execution->is_fork_server)
        return server_run_follow(server, server_lives(execution), error);
    execution->run->server.was_ready = server_run_find_ready(server).count;
    if (execution->run->server.was_ready || execution->all_ended)
        execution_give_up(execution);
    return true;
}

static bool is_over(const struct execution *execution)
{
    if (execution->is_fork_server && execution->state.run->fork_server.phase == FORK_SERVER_READY)
        return true;
    return execution->all_ended && execution->server.phase == SERVER_NONE;
}

/*
 * False for a run that was to be forked, until the new process has taken over its state. The flag
 * is read as a byte, because a faulty program may have left any value in it.
 */
static bool has_begun(const struct execution *execution)
{
    const struct state_run *run = execution->state.run;

    return !execution->run->forked || (run && !is_blank(&run->fork.has_begun, sizeof(bool)));
}

/* Fails if the state is damaged. It is not validated while a forked run is still copying it. */
static bool watch_state(struct execution *execution, struct error *error)
{
    if (execution->resolver.met_damage)
        return fail_on_damage("a journal", error);
    return (!has_begun(execution) && execution->state.run->version == STATE_VERSION) ||
           validate_when_due(&execution->validation_timer, &execution->state, error);
}

/*
 * The main loop. It runs until every process has ended, or until a fork server is ready. A
 * descriptor that is closed or unused is -1, which poll() ignores.
 *
 * The limits are not enforced on a turn on which the reaper has spoken: its next message may be
 * waiting already, and may say that the run is over.
 */
static bool supervise(struct execution *execution, struct error *error)
{
    const struct client *drive = &execution->server.drive;
    const struct health_watch *health = &execution->server.health;

    while (!is_over(execution) && !signals_interruption()) {
        struct pollfd sources[] = {{execution->reaper.socket, POLLIN, 0},
                                   {execution->out.pipe, POLLIN, 0},
                                   {execution->err.pipe, POLLIN, 0},
                                   input_wanted(execution->job->input),
                                   {drive->reaper.socket, POLLIN, 0},
                                   {drive->captures[0].pipe, POLLIN, 0},
                                   {drive->captures[1].pipe, POLLIN, 0},
                                   {health->check.reaper.socket, POLLIN, 0},
                                   {health->check.captures[0].pipe, POLLIN, 0},
                                   {health->check.captures[1].pipe, POLLIN, 0},
                                   {health->retry.reaper.socket, POLLIN, 0},
                                   {health->retry.captures[0].pipe, POLLIN, 0},
                                   {health->retry.captures[1].pipe, POLLIN, 0}};

        poll(sources, COUNT_OF(sources), execution->is_fork_server ? FORK_SERVER_TICK_MS : TICK_MS);
        if (sources[1].revents)
            capture_read(&execution->out);
        if (sources[2].revents)
            capture_read(&execution->err);
        if (sources[3].revents)
            input_relay(execution->job->input);
        if ((sources[0].revents && !hear_reaper(execution, error)) ||
            !watch_state(execution, error) || !follow_server(execution, error))
            return false;
        if (!sources[0].revents && !execution->killing)
            time_limits_enforce(execution);
    }
    return !signals_interruption();
}

/* Fills in the run from the run state and from what the other threads have seen. */
static bool conclude(struct execution *execution, struct error *error)
{
    const struct client *drive = &execution->server.drive;

    execution->run->duration = now() - execution->deadline.started_at;
    if (!capture_finish(&execution->out, &drive->outputs[0], error) ||
        !capture_finish(&execution->err, &drive->outputs[1], error))
        return false;
    site_resolver_stop(&execution->resolver);
    crash_tracer_stop(&execution->crashes);
    if (!collect_run(&execution->resolver, execution->run, error) ||
        !undo_check(&execution->state.run->undo, execution->run, error))
        return false;
    FOR_EACH (search, execution->server_searches)
        pointer_search_apply(*search, execution->run);
    FOR_EACH (search, execution->exit_searches)
        pointer_search_apply(*search, execution->run);
    crash_tracer_explain(&execution->crashes, &execution->job->catalog->symbolizer, execution->run);
    hang_snapshot_explain(&execution->snapshot, &execution->job->catalog->symbolizer,
                          execution->run);
    server_run_conclude(&execution->server);
    return gpu_helper_follow_cap(execution->job->gpu_helper, NULL) ||
           FAIL(error, EXIT_INTERNAL,
                "the process that occupies the card was killed during the run");
}

/* Whatever happens after this, clean_up() must follow. */
static struct execution new_execution(const struct job *job, struct run *run)
{
    *run = (struct run){
        .timeout = job->timeout,
        .out.log = format("%s.stdout", job->log_prefix),
        .err.log = format("%s.stderr", job->log_prefix),
    };
    signals_catch();
    return (struct execution){
        .job = job,
        .run = run,
        .launch.streams = {-1, -1, -1},
        .reaper.socket = -1,
        .out = CAPTURE_CLOSED,
        .err = CAPTURE_CLOSED,
        .server =
            server_run_begin(job->plan, run, job->baseline, job->quiet, job->excuses_refusals),
        .crashes.lock = PTHREAD_MUTEX_INITIALIZER,
    };
}

/*
 * Kills what is left of the run, and releases everything. It fails if the harness was interrupted.
 */
static bool clean_up(struct execution *execution, struct error *error)
{
    if (execution->state.run)
        execution->state.run->holds_are_over = true;
    debugger_finish(&execution->debugger);
    server_run_close(&execution->server);
    reaper_dismiss(&execution->reaper, &execution->state);
    site_resolver_close(&execution->resolver);
    crash_tracer_stop(&execution->crashes);
    for (size_t i = 0; i < COUNT_OF(execution->launch.streams); i++)
        close_file(&execution->launch.streams[i]);
    capture_close(&execution->out);
    capture_close(&execution->err);
    input_end_run(execution->job->input);
    state_remove(&execution->state);
    signals_restore();
    return signals_check(error);
}

static bool execute_once(const struct job *job, bool forked, struct run *run, struct error *error)
{
    struct execution execution = new_execution(job, run);

    run->forked = forked;

    bool done =
        start_run(&execution, error) && supervise(&execution, error) && conclude(&execution, error);
    run->forked &= has_begun(&execution);
    return clean_up(&execution, error) && done;
}

/* If the fork server cannot start the run, the command is started afresh instead. */
bool execute(const struct job *job, struct run *run, struct error *error)
{
    if (job->fork_server) {
        bool done = execute_once(job, true, run, error);

        if (run->forked || signals_interruption())
            return done;
    }
    return execute_once(job, false, run, error);
}

/* Returns the time once the coarse clock that dates files has passed it. */
static uint64_t settled_file_time(void)
{
    uint64_t time = time_on(CLOCK_REALTIME);

    for (int waited = 0; waited < LONGEST_CLOCK_LAG_MS && time_on(CLOCK_REALTIME_COARSE) <= time;
         waited++)
        poll(NULL, 0, 1);
    return time;
}

/*
 * Moves the stopped process, its reaper and its state to the fork server, so that clean_up() leaves
 * them alone. Returns NULL, or the reason why the process cannot be a fork server.
 */
static const char *keep_fork_server(struct execution *execution, struct fork_server *fork_server)
{
    const struct fork_server_state *state = &execution->state.run->fork_server;

    if (state->phase == FORK_SERVER_REFUSED)
        return valid_utf8(COPY_FIELD(state->refusal));
    if (execution->run->server.was_ready)
        return "it is ready before it starts CUDA";
    if (state->phase != FORK_SERVER_READY)
        return "it did not get as far as cuInit";
    if (execution->run->out.truncated || execution->run->err.truncated)
        return "it prints too much before it starts CUDA";
    site_resolver_stop(&execution->resolver);
    *fork_server = (struct fork_server){
        .started_at = fork_server->started_at,
        .stopped_at = settled_file_time(),
        .state = execution->state,
        .reaper = execution->reaper,
        .environment = execution->launch.environment,
        .out = execution->run->out,
        .err = execution->run->err,
        .input_consumed = input_consumed(execution->job->input, execution->launch.streams[0]),
        .lost_threads = state->lost_threads,
    };
    execution->state = (struct state){0};
    execution->reaper = (struct reaper){.socket = -1};
    return NULL;
}

bool execute_as_fork_server(const struct job *job, struct fork_server *fork_server,
                            const char **refusal, struct error *error)
{
    struct execution execution = new_execution(job, NEW(struct run));

    *fork_server = (struct fork_server){.reaper.socket = -1, .started_at = settled_file_time()};
    execution.is_fork_server = true;

    bool done = start_run(&execution, error) && supervise(&execution, error) &&
                capture_finish(&execution.out, NULL, error) &&
                capture_finish(&execution.err, NULL, error) &&
                validate_state(&execution.state, false, error);
    if (done)
        *refusal = keep_fork_server(&execution, fork_server);
    return clean_up(&execution, error) && done;
}
