#include "inject/state/process_state.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>

#include "inject/base/lock.h"
#include "inject/base/raw_malloc.h"
#include "inject/state/session.h"

struct process_state this_process;
_Thread_local struct thread_state this_thread;
_Atomic bool process_is_fork_server;

static struct lock lock;
static _Atomic bool has_joined;

/* A signal handler has forked under the lock, so this child's copy of the state is half changed. */
static bool is_abandoned;

void process_lock(void)
{
    ASSERT_UNLOCKED();
    this_thread.lock_depth++;
    lock_take(&lock);
}

void process_unlock(void)
{
    ASSERT_LOCKED();
    lock_give(&lock);
    this_thread.lock_depth--;
}

/*
 * The parent's objects and caches are dropped and not freed. The child shares their pages with its
 * parent, and freeing them would copy those. A mutex of the C library is unlocked when it is zero.
 */
static void reset_after_fork(void)
{
    struct triggers triggers = this_process.triggers;

    if (this_process.journal.header)
        munmap(this_process.journal.header, JOURNAL_CAPACITY);
    memset(&this_process, 0, sizeof this_process);
    ledger_init(&this_process.ledger);
    this_process.triggers = triggers;
    triggers_on_fork(&this_process.triggers);
    this_thread = (struct thread_state){.lock_depth = this_thread.lock_depth,
                                        .is_in_driver = this_thread.is_in_driver,
                                        .library_scope = this_thread.library_scope};
}

/* A fork may come before the process has joined a run, or outside any run. */
static bool child_is_new_process(void)
{
    return has_joined && session.run && !process_is_fork_server;
}

void process_before_fork(void)
{
    int saved_errno = errno;

    if (process_is_locked_here())
        this_thread.lock_depth++;
    else
        process_lock();
    if (child_is_new_process())
        session_before_fork();
    errno = saved_errno;
}

void process_after_fork(void)
{
    if (this_thread.lock_depth > 1)
        this_thread.lock_depth--;
    else
        process_unlock();
}

void process_in_child(void)
{
    int saved_errno = errno;

    if (child_is_new_process()) {
        session_in_child();
        is_abandoned |= this_thread.lock_depth > 1;
        if (!is_abandoned)
            reset_after_fork();
    }
    process_after_fork();
    errno = saved_errno;
}

static void join(void)
{
    int saved_errno = errno;

    raw_malloc_init();
    session_open();
    if (session.run) {
        this_process.triggers.plan = &session.run->plan;
        this_process.triggers.is_ready = &session.run->is_ready;
        this_process.triggers.tallies = session.run->tallies;
        this_process.triggers.elapsed = session_elapsed;
        ledger_init(&this_process.ledger);
    }
    errno = saved_errno;
}

bool process_join_run(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    if (!has_joined) {
        pthread_once(&once, join);
        has_joined = true;
    }
    return session.run && !is_abandoned;
}
