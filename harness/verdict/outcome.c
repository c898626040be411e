/* The outcome of a run: the worst of its processes'. */
#include <signal.h>

#include "common/clock.h"
#include "common/state/run.h"
#include "harness/verdict/checks.h"
#include "harness/verdict/error_message.h"
#include "harness/verdict/hang_places.h"
#include "harness/verdict/overtaking.h"

#define SHORTEST_IDLE_TIME (200 * MILLISECOND)

static enum outcome outcome_of_signal(int signal)
{
    return signal == SIGABRT ? OUTCOME_ABORT : OUTCOME_CRASH;
}

static size_t count_alike(const struct run *run, const struct process *process)
{
    size_t count = 0;

    FOR_EACH (other, run->processes)
        count += same(other->name, process->name) && other->ending.type == process->ending.type &&
                 other->ending.code == process->ending.code;
    return count;
}

/*
 * Judges a process by its own end alone. For one that does not use CUDA only a crash counts,
 * because scripts are full of commands whose exit code is an answer.
 */
static enum outcome outcome_alone(const struct process *process, int good_code)
{
    struct ending ending = process->ending;

    if (process->crash.signal)
        return process->crash.is_corruption ? OUTCOME_CRASH
                                            : outcome_of_signal(process->crash.signal);
    if (ending.type == ENDED_BY_SIGNAL && !is_dismissal(ending.code))
        return outcome_of_signal(ending.code);
    if (process->used_cuda && ending.type == ENDED_UNSEEN)
        return OUTCOME_CRASH;
    if (process->used_cuda && ending.type == ENDED_BY_EXIT && ending.code &&
        ending.code != good_code)
        return OUTCOME_CLEAN_ERROR;
    return OUTCOME_RECOVERED;
}

static bool is_expired_timeout(const struct process *process)
{
    return (same(process->name, "timeout") || same(process->alias, "timeout")) &&
           process->has_signalled && !process->was_asked_to_stop;
}

/* True if a timer has run out, so that nobody chose to stop the process because of what it said. */
static bool has_run_out_of_time(const struct run *run, const struct process *process)
{
    FOR_EACH (other, run->processes)
        if (is_expired_timeout(other))
            return true;
    return process->has_met_an_alarm || !is_dismissal(process->ending.code) ||
           run->ending.type == ENDED_BY_SIGNAL;
}

/*
 * A launcher sets no time limit if it stops its workers because one of them has failed, or because
 * a fault has made it give up itself.
 */
static bool may_have_met_a_limit(const struct evidence *evidence, const struct process *process)
{
    const struct run *run = evidence->run;

    if (!process->used_cuda || !process_was_stopped(process) || !run_last_fault(run, NULL))
        return false;
    FOR_EACH (other, run->processes)
        if (!process_was_stopped(other) &&
            (other->ended_at < process->ended_at ||
             (other->has_signalled && run_last_fault(run, other))) &&
            outcome_alone(other, evidence->plan->baseline_code) != OUTCOME_RECOVERED)
            return false;
    return true;
}

/* True if the process was ended later after the last failure than the whole baseline takes. */
static bool was_ended_late(const struct evidence *evidence, const struct process *process)
{
    uint64_t last_failure = site_extremes(run_last_fault(evidence->run, NULL)).last_time;

    return evidence->baseline &&
           process->ended_at > last_failure + evidence->baseline->duration + SHORTEST_IDLE_TIME;
}

/* Only the message counts, because a traceback may quote a line of source with such a word. */
static bool has_told_of_a_timeout(const struct evidence *evidence)
{
    const char *message = error_message(evidence);

    return message && overtaking_tells_of_a_timeout(message);
}

/* True if a time limit of the command's own has ended the process as it was retrying or idle. */
static bool was_given_up_on(const struct evidence *evidence, const struct process *process)
{
    if (!may_have_met_a_limit(evidence, process))
        return false;
    if (has_run_out_of_time(evidence->run, process))
        return process_looping_site(process) || was_ended_late(evidence, process) ||
               (process->ending.type == ENDED_BY_SIGNAL && process->ending.code == SIGALRM);
    return (!process_retried_site(process) || evidence->retries_end) &&
           was_ended_late(evidence, process) && has_told_of_a_timeout(evidence);
}

static bool is_usual_ending(const struct evidence *evidence, const struct process *process)
{
    return evidence->baseline &&
           count_alike(evidence->run, process) <= count_alike(evidence->baseline, process);
}

/*
 * A parent stops a worker whose time is up, but also one that has run out of tries and said so.
 * This run cannot tell which it was.
 */
static void doubt_dismissal(const struct evidence *evidence, const struct process *process,
                            struct verdict *verdict)
{
    bool has_retried = process_retried_site(process) != NULL;

    if (!may_have_met_a_limit(evidence, process) ||
        (is_usual_ending(evidence, process) && !has_told_of_a_timeout(evidence)) ||
        (has_retried ? evidence->retries_end : !was_ended_late(evidence, process)))
        return;
    verdict->wants_reprieve |= has_retried && evidence->baseline;
    add_once(&verdict->unchecked, format("whether %s was stuck when %s ended it", process->name,
                                         ending_text(process->ending)));
}

static size_t count_successes(const struct run *run, const struct process *process, int good_code)
{
    size_t count = 0;

    FOR_EACH (other, run->processes)
        count += other->used_cuda && same(other->name, process->name) &&
                 other->rank == process->rank && other->ending.type == ENDED_BY_EXIT &&
                 outcome_alone(other, good_code) == OUTCOME_RECOVERED;
    return count;
}

/* A supervisor has started another worker in its place, and that one has done the work. */
static bool was_replaced(const struct evidence *evidence, const struct process *process)
{
    int code = evidence->plan->baseline_code;
    size_t usual = evidence->baseline ? count_successes(evidence->baseline, process, code) : 0;

    return usual && count_successes(evidence->run, process, code) >= usual &&
           command_ended_well(evidence);
}

enum outcome process_outcome(const struct evidence *evidence, const struct process *process)
{
    enum outcome outcome = outcome_alone(process, evidence->plan->baseline_code);
    struct ending ending = process->ending;

    if (process->was_asked_to_stop && outcome == OUTCOME_CLEAN_ERROR && !evidence->baseline)
        return OUTCOME_RECOVERED; /* With no baseline, its usual answer to that is unknown. */
    /* A worker that was hit by a fault and then kills itself was not dismissed. */
    if (ending.type == ENDED_BY_SIGNAL && ending.code == SIGKILL &&
        !process->was_killed_by_a_peer && run_last_fault(evidence->run, process))
        outcome = OUTCOME_CRASH;
    if (was_given_up_on(evidence, process) || is_expired_timeout(process))
        outcome = OUTCOME_HANG;
    if (outcome == OUTCOME_CLEAN_ERROR && was_replaced(evidence, process))
        return OUTCOME_RECOVERED;
    if (outcome != OUTCOME_RECOVERED && is_usual_ending(evidence, process))
        return OUTCOME_RECOVERED;
    return outcome;
}

/* Until it is asked to stop, a server has to keep running or end well. */
static enum outcome server_outcome(const struct served *server)
{
    if (server->ending.type == ENDED_BY_SIGNAL)
        return outcome_of_signal(server->ending.code);
    return !server->was_ready || (!server->was_asked_to_stop && server->ending.code)
               ? OUTCOME_CLEAN_ERROR
               : OUTCOME_RECOVERED;
}

/* True if the server's own end decides the outcome, and not that of its drive. */
static bool server_decides(const struct served *server)
{
    return server->is_server && (server_outcome(server) || !server->was_driven);
}

/* True if the drive was ended while it waited for held work, and the server has not failed. */
static bool drive_was_stalled(const struct served *server)
{
    return server->was_stalled && !server->was_driven && !server_outcome(server);
}

/*
 * `stops` is true if the server is known to stop when it is asked. A drive that dies of a signal is
 * not a crash of the program.
 */
static enum outcome command_outcome(const struct run *run, int good_code, bool stops)
{
    bool is_good = run->ending.type == ENDED_BY_EXIT && run->ending.code == good_code;
    bool has_waited = run->server.was_silent || (run->server.was_forced && stops);

    if (run->timed_out || (has_waited && !run->server.was_stalled))
        return OUTCOME_HANG;
    if (drive_was_stalled(&run->server))
        return run->server.health.status == HEALTH_WORKED ? OUTCOME_RECOVERED : OUTCOME_CLEAN_ERROR;
    if (server_decides(&run->server))
        return server_outcome(&run->server);
    if (run->ending.type == ENDED_BY_SIGNAL && !run->server.is_server)
        return outcome_of_signal(run->ending.code);
    return is_good ? OUTCOME_RECOVERED : OUTCOME_CLEAN_ERROR;
}

bool command_ended_well(const struct evidence *evidence)
{
    return command_outcome(evidence->run, evidence->plan->baseline_code, false) ==
           OUTCOME_RECOVERED;
}

static const char *server_detail(const struct run *run, enum outcome outcome)
{
    const char *ending = ending_text(run->server.ending);

    if (drive_was_stalled(&run->server))
        return "the drive was stalled";
    if (run->server.was_silent)
        return format("the drive timed out, with %s", ending_text(run->ending));
    if (outcome == OUTCOME_HANG)
        return "the server did not stop when it was asked";
    if (!run->server.was_ready)
        return format("%s before the server was ready", ending);
    if (server_decides(&run->server))
        return run->server.ending.type == ENDED_ON_REQUEST ? ending
                                                           : format("%s in the server", ending);
    return format("%s in the drive", ending_text(run->ending));
}

static const char *command_detail(const struct run *run, enum outcome outcome)
{
    const char *time = format_duration(run->cut_short ? run->duration : run->timeout);

    if (!run->timed_out)
        return run->server.is_server ? server_detail(run, outcome) : ending_text(run->ending);
    if (run->server.is_server && !run->server.was_ready && !run_looping_site(run))
        return format("the server was not ready after %s", time);
    return format("still %s after %s%s", run_looping_site(run) ? "retrying" : "running", time,
                  run_held_a_signal(run) ? ", with the signal that would end it held back" : "");
}

const char *process_detail(const struct process *process)
{
    const char *ending = ending_text(process->ending);

    if (process_looping_site(process))
        return format("%s was still retrying when %s stopped it", process_label(process),
                      process->has_met_an_alarm ? "SIGALRM" : ending);
    if (is_expired_timeout(process))
        return "still running when the command's own timeout ended it";
    if (process->crash.is_corruption)
        return format("SIGABRT in %s, whose memory the C library found corrupt",
                      process_label(process));
    if (process->crash.signal &&
        (process->ending.type != ENDED_BY_SIGNAL || process->ending.code != process->crash.signal))
        return format("%s in %s, which its handler turned into %s",
                      ending_text((struct ending){ENDED_BY_SIGNAL, process->crash.signal}),
                      process_label(process), ending);
    return format("%s in %s", ending, process_label(process));
}

/* The first process to crash, of those that had this outcome. The others may only have followed. */
static const struct process *find_crash(const struct evidence *evidence, enum outcome outcome)
{
    const struct process *first = NULL;

    FOR_EACH (process, evidence->run->processes)
        if (process->crash.stack.frames.count && process_outcome(evidence, process) == outcome &&
            (!first || process->ended_at < first->ended_at))
            first = process;
    return first;
}

/* A key for what ended, and how. `process` is NULL for the command itself. */
static const char *ending_key(const struct run *run, const struct process *process)
{
    bool of_server = server_decides(&run->server);
    struct ending ending = of_server ? run->server.ending : run->ending;

    if (!process)
        return format("%d %d %d %d", ending.type, ending.code, of_server, run->server.was_ready);
    /* The signal of a crash only adds something if a handler has turned it into another end. */
    ending = process->ending;
    return format("%d %d %d %s", ending.type, ending.code,
                  ending.type == ENDED_BY_SIGNAL && ending.code == process->crash.signal
                      ? 0
                      : process->crash.signal,
                  process_label(process));
}

struct finding outcome_finding(const struct evidence *evidence, enum outcome outcome,
                               const char *detail, const struct process *process)
{
    const struct site *fault = outcome == OUTCOME_HANG ? run_looping_site(evidence->run) : NULL;

    fault = fault ? fault : run_last_fault(evidence->run, process);
    fault = fault ? fault : run_last_fault(evidence->run, NULL);

    struct finding finding = {
        .kind = FINDING_OUTCOME,
        .message = format("%s (%s); expected %s", outcome_names[outcome], detail,
                          expected_outcomes(&evidence->plan->expect)),
        .check = outcome == OUTCOME_HANG ? "" : ending_key(evidence->run, process),
        .count = 1,
        .stack = fault ? &fault->stack : NULL,
        .process = process,
    };
    const struct process *crashed = process ? process : find_crash(evidence, outcome);
    if (crashed && crashed->crash.stack.frames.count && outcome != OUTCOME_HANG) {
        if (fault)
            PUSH(finding.related,
                 (struct related){"after the call that failed", finding.stack, NULL});
        finding.stack = &crashed->crash.stack;
        finding.is_at_crash = true;
    }
    return finding;
}

/*
 * Returns a call that each retry of a failed start comes back from, or NULL. That is the program's
 * own, but a stripped program's frames cannot be told from those of its static runtime. There it is
 * the runtime's call of pthread_once(), under which the driver was started.
 */
static const struct frame *repeated_call(const struct stack *stack)
{
    const struct frame *first = stack->frames.count ? stack->frames.items : NULL;

    if (!first || first->function || stack->runtime_frames)
        return first;
    FOR_EACH (frame, stack->native)
        if (frame > stack->native.items && frame_is_system(frame - 1) && !frame_is_system(frame) &&
            same(frame->module, first->module))
            return frame;
    return first;
}

/* The runtime repeats the status of a failed start by itself, so no hook counts such retries. */
static bool spins_on(const struct wait *wait, const struct site *site)
{
    const struct frame *call = repeated_call(&site->stack);

    if (!call || !call->module)
        return false;
    FOR_EACH (frame, wait->loop)
        if (frame_is_same_place(frame,
                                &(struct frame){.module = call->module, .offset = call->offset}))
            return true;
    return false;
}

/* A program that cannot start CUDA may work on the CPU, for many times the baseline's time. */
static bool may_work_without_gpu(const struct run *run)
{
    const struct site *fault = run_last_fault(run, NULL);
    bool is_busy = false;

    if (!run->timed_out || !fault || fault->class != CLASS_INIT || run->peak_bytes ||
        run_looping_site(run))
        return false;
    FOR_EACH (process, run->processes) {
        FOR_EACH (wait, process->waits) {
            if (spins_on(wait, fault))
                return false;
            is_busy |= wait->is_busy;
        }
    }
    return is_busy;
}

static void report_outcome(const struct evidence *evidence, const struct process *worst,
                           struct verdict *verdict)
{
    struct finding finding =
        outcome_finding(evidence, verdict->outcome, verdict->outcome_detail, worst);

    if (evidence->campaign == CAMPAIGN_MULTI_RUN && may_work_without_gpu(evidence->run)) {
        PUSH(verdict->unchecked,
             "how the program ends without a GPU: it was still busy at the timeout");
        return;
    }
    if (verdict->outcome == OUTCOME_HANG)
        hang_places_add(evidence->run, &finding, verdict);
    PUSH(verdict->findings, finding);
}

void check_outcome(const struct evidence *evidence, struct verdict *verdict)
{
    const struct run *run = evidence->run;
    const struct process *worst = NULL;

    verdict->outcome =
        command_outcome(run, evidence->plan->baseline_code,
                        evidence->baseline && !evidence->baseline->server.was_forced);
    if (run->server.was_forced && verdict->outcome != OUTCOME_HANG)
        PUSH(verdict->notes,
             (struct finding){.kind = NOTE_PROCESS,
                              .message = "the server did not stop when it was asked, and was "
                                         "killed; see the plan's key 'stop'"});
    FOR_EACH (process, run->processes) {
        if (process->used_cuda && process->ending.type == ENDED_UNSEEN)
            add_once(&verdict->unchecked, format("which signal ended %s", process->name));

        enum outcome outcome = process_outcome(evidence, process);
        if (outcome > verdict->outcome || (outcome == OUTCOME_HANG && worst && !worst->used_cuda &&
                                           process_looping_site(process))) {
            verdict->outcome = outcome;
            worst = process;
        }
    }
    if (verdict->outcome != OUTCOME_HANG)
        FOR_EACH (process, run->processes)
            doubt_dismissal(evidence, process, verdict);
    verdict->outcome_detail = worst ? process_detail(worst) : command_detail(run, verdict->outcome);
    if (run->tracing_refusal && verdict->outcome != OUTCOME_RECOVERED &&
        verdict->outcome != OUTCOME_HANG)
        PUSH(verdict->unchecked,
             format("whether and where the program crashed, because ptrace failed: %s",
                    strerror(run->tracing_refusal)));
    if (!evidence->plan->expect.outcomes[verdict->outcome])
        report_outcome(evidence, worst, verdict);
}

const char *baseline_failure(const struct plan *plan, const struct run *baseline)
{
    enum outcome outcome = command_outcome(baseline, plan->baseline_code, false);

    /* An end that nobody saw may be a worker's dismissal by a parent that ignores SIGCHLD. */
    FOR_EACH (process, baseline->processes)
        if (outcome < OUTCOME_ABORT && process->used_cuda && process->ending.type != ENDED_UNSEEN &&
            outcome_alone(process, plan->baseline_code) >= OUTCOME_ABORT)
            return process_detail(process);
    if (outcome == OUTCOME_CLEAN_ERROR &&
        !(baseline->server.is_server && server_outcome(&baseline->server)))
        return format("%s, where 'baseline.exit_code' is %d", command_detail(baseline, outcome),
                      plan->baseline_code);
    return outcome == OUTCOME_RECOVERED ? health_failure(baseline)
                                        : command_detail(baseline, outcome);
}
