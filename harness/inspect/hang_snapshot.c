#include "harness/inspect/hang_snapshot.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

#include "common/clock.h"
#include "common/proc.h"
#include "harness/inspect/remote_stack.h"
#include "harness/inspect/tight_loop.h"
#include "harness/util/processes.h"

#define PATIENCE (5 * SECOND)  /* All processes together get this much time. */
#define LOOP_TIME (2 * SECOND) /* Of that, one process's busy threads are followed for so long. */

enum {
    STOP_TRIES = 200 /* Each takes a millisecond. A thread may be stuck in the kernel. */
};

static bool stop(struct hang_snapshot *snapshot, pid_t thread)
{
    int status = 0;

    if (ptrace(PTRACE_SEIZE, thread, NULL, NULL) != 0) {
        if (errno != ESRCH)
            snapshot->refusal = errno;
        return false;
    }
    ptrace(PTRACE_INTERRUPT, thread, NULL, NULL);
    for (int i = 0; i < STOP_TRIES && !waitpid(thread, &status, __WALL | WNOHANG); i++)
        poll(NULL, 0, 1);
    return WIFSTOPPED(status);
}

static void visit_process(struct hang_snapshot *snapshot, uint32_t index, uint64_t deadline)
{
    struct remote remote;
    int reason = remote_open(&remote, snapshot->state, index);
    pid_list threads = live_threads(remote.process);
    uint64_t loop_deadline = min_u64(deadline, now() + LOOP_TIME);

    if (reason == EACCES || reason == EPERM)
        snapshot->refusal = reason;
    for (size_t i = 0; !reason && i < threads.count && now() < deadline; i++) {
        pid_t id = threads.items[i];
        char state = proc_status(id).state;

        if (state == 'Z' || !stop(snapshot, id))
            continue;

        struct thread_snapshot thread = {index, id == remote.process, state == 'R',
                                         .frames = remote_unwind(&remote, id).frames};
        if (thread.is_busy && snapshot->finds_loops)
            thread.loop = tight_loop_find(&remote, id, loop_deadline);
        PUSH(snapshot->threads, thread);
    }
    remote_close(&remote);
}

/* It goes through the table twice, so that the CUDA processes come first if time runs out. */
static void *visit_all(void *data)
{
    struct hang_snapshot *snapshot = data;
    uint64_t deadline = now() + PATIENCE;
    uint32_t count = state_process_count(snapshot->state);

    for (uint32_t i = 0; i < 2 * count && now() < deadline; i++) {
        uint32_t index = i < count ? i : i - count;
        const struct state_process *entry = &snapshot->state->run->processes[index];

        if (!(entry->flags & PROCESS_USED_CUDA) == (i >= count) && state_is_running(entry))
            visit_process(snapshot, index, deadline);
    }
    return NULL;
}

/*
 * The work is done on a thread of its own. When that ends, the kernel lets go of all that it
 * traced, even of a thread that never stopped.
 */
struct hang_snapshot hang_snapshot_take(const struct state *state, bool finds_loops)
{
    struct hang_snapshot snapshot = {.state = state, .finds_loops = finds_loops};
    pthread_t tracer;
    int reason = pthread_create(&tracer, NULL, visit_all, &snapshot);

    if (reason)
        snapshot.refusal = reason;
    else
        pthread_join(tracer, NULL);
    return snapshot;
}

static struct wait wait_of(const struct thread_snapshot *thread, struct symbolizer *symbolizer)
{
    struct wait wait = {.is_first_thread = thread->is_first_thread, .loop = thread->loop};

    wait.stack = stack_of_waiter(remote_symbolize(&thread->frames, symbolizer), &wait.call);
    /* A sleeper that has woken, and has no processor yet, has the state of a busy thread. */
    wait.is_busy = thread->is_busy && !(wait.call && strstr(wait.call, "sleep"));
    return wait;
}

void hang_snapshot_explain(const struct hang_snapshot *snapshot, struct symbolizer *symbolizer,
                           struct run *run)
{
    if (snapshot->refusal)
        run->tracing_refusal = snapshot->refusal;
    FOR_EACH (process, run->processes)
        FOR_EACH (thread, snapshot->threads)
            if (thread->process == process->index && thread->frames.count)
                PUSH(process->waits, wait_of(thread, symbolizer));
}
