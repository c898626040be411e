#include "inject/base/lock.h"

#include <errno.h>

#include "common/uncancelled.h"
#include "inject/arch/arch.h"

enum {
    SPINS = 256, /* A thread tries so many times before each sleep. */
    FIRST_SLEEP_US = 16,
    LONGEST_SLEEP_US = 1024,
};

static bool spin_for(struct lock *lock)
{
    for (int spin = 0; spin < SPINS; spin++) {
        if (!atomic_load_explicit(&lock->is_taken, memory_order_relaxed) &&
            !atomic_exchange_explicit(&lock->is_taken, true, memory_order_acquire))
            return true;
        arch_pause();
    }
    return false;
}

void lock_await(struct lock *lock)
{
    int saved_errno = errno;
    useconds_t sleep = FIRST_SLEEP_US;

    /*
     * A thread steps back for one that has waited long, or it could keep the sleepers out for ever.
     */
    if (lock->is_wanted && atomic_exchange(&lock->is_wanted, false))
        uncancelled_sleep(2 * LONGEST_SLEEP_US);
    while (!spin_for(lock)) {
        if (sleep < LONGEST_SLEEP_US)
            sleep *= 2;
        else
            lock->is_wanted = true;
        uncancelled_sleep(sleep);
    }
    if (sleep == LONGEST_SLEEP_US)
        lock->is_wanted = false;
    errno = saved_errno;
}
