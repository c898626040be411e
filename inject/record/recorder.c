#include "inject/record/recorder.h"

#include <errno.h>
#include <pthread.h>

#include "common/clock.h"
#include "common/rare.h"
#include "inject/model/heap.h"
#include "inject/record/arming.h"
#include "inject/record/faults.h"
#include "inject/record/functions.h"
#include "inject/record/iterations.h"
#include "inject/record/journal.h"
#include "inject/record/lock.h"
#include "inject/record/misuses.h"
#include "inject/record/modules.h"
#include "inject/record/moment.h"
#include "inject/record/questions.h"
#include "inject/record/requests.h"
#include "inject/record/session.h"
#include "inject/record/shares.h"
#include "inject/record/sites.h"
#include "inject/record/stale.h"

static struct recorder recorder;
static struct lock lock;
static int64_t bytes_published;
static _Atomic uint64_t ticket;
static _Atomic bool has_started;

/* A signal handler may call fork() while its own thread is at the lock. */
static _Thread_local volatile int lock_depth;
static bool abandoned; /* in the child of such a fork, whose copy of the state is half changed */

struct recorder *recorder_lock(void)
{
    lock_depth++;
    lock_take(&lock);
    return &recorder;
}

bool recorder_is_busy_here(void)
{
    return lock_depth;
}

uint64_t recorder_ticket(void)
{
    return ticket;
}

/* Each change of the cap comes once, for all processes. */
static void change_caps(uint64_t due)
{
    uint64_t time = now();

    for (int i = 0; i < MAX_CHANGES; i++)
        if (due >> i & 1)
            atomic_compare_exchange_strong(&session.run->changed_at[i], &(uint64_t){0}, time);
    questions_ask_tenant();
}

static void publish_memory(void)
{
    if (session.process && recorder.ledger.device_bytes != bytes_published)
        state_charge(session.run, session.process, recorder.ledger.device_bytes - bytes_published);
    bytes_published = recorder.ledger.device_bytes;
    shares_publish_all(&recorder.ledger.footprint);
    if (journal_open())
        timeline_add_level(&journal_open()->timeline,
                           ledger_level(&recorder.ledger, moment_exact()));
}

RARE static void publish_events(void)
{
    if (recorder.triggers.changes_due)
        change_caps(recorder.triggers.changes_due);
    if (recorder.triggers.iteration_ended)
        iterations_end_one();
    recorder.triggers.changes_due = 0;
    recorder.triggers.iteration_ended = false;
}

/* Passes on to the run state what has changed while the lock was held. */
void recorder_unlock(void)
{
    if (recorder.ledger.footprint.changed || recorder.ledger.device_bytes != bytes_published)
        publish_memory();
    if (recorder.triggers.changes_due || recorder.triggers.iteration_ended)
        publish_events();
    moment_end();
    atomic_store_explicit(&ticket, recorder.ledger.serial, memory_order_release);
    lock_give(&lock);
    lock_depth--;
}

/* A fork may come before the recorder has started, or outside a run. */
static bool is_new_process(void)
{
    return has_started && session.run && !recorder.forks_are_own;
}

void recorder_before_fork(void)
{
    int saved_errno = errno;

    if (lock_depth)
        lock_depth++;
    else
        recorder_lock();
    if (is_new_process())
        session_before_fork();
    errno = saved_errno;
}

void recorder_after_fork(void)
{
    if (lock_depth > 1)
        lock_depth--;
    else
        recorder_unlock();
}

/* The child owns none of its parent's objects, and writes a journal of its own. */
static void start_afresh(void)
{
    sites_forget();
    modules_forget();
    functions_forget();
    misuses_forget();
    stale_forget();
    faults_forget();
    shares_forget();
    iterations_forget();
    requests_forget();
    arming_count_afresh();
    journal_close();
    ledger_clear(&recorder.ledger);
    triggers_on_fork(&recorder.triggers);
    recorder.failed_allocation = (struct failed_allocation){0};
    recorder.failures = 0;
    recorder.has_graph_memory = false;
    bytes_published = 0;
}

void recorder_in_child(void)
{
    int saved_errno = errno;

    if (!is_new_process()) {
        recorder_after_fork();
        return;
    }
    session_in_child();
    abandoned |= lock_depth > 1;
    if (!abandoned)
        start_afresh();
    recorder_after_fork();
    errno = saved_errno;
}

RARE static void start_once(void)
{
    int saved_errno = errno;

    heap_bypass_replacements();
    session_open();
    if (session.run) {
        recorder.triggers.plan = &session.run->plan;
        recorder.triggers.is_ready = &session.run->is_ready;
        recorder.triggers.tallies = session.run->tallies;
        recorder.triggers.elapsed = session_elapsed;
        ledger_init(&recorder.ledger);
    }
    errno = saved_errno;
}

bool recorder_start(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    if (!has_started) {
        pthread_once(&once, start_once);
        has_started = true;
    }
    return session.run && !abandoned;
}
