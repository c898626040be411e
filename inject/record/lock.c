#include "inject/record/lock.h"

#include <errno.h>

#include "common/uncancelled.h"

enum {
    SPINS =
        256, /* before each sleep, so that a holder who comes straight back is still caught out */
    FIRST_SLEEP_US = 16,
    LONGEST_SLEEP_US = 1024,
};

void lock_await(struct lock *lock)
{
    int saved_errno = errno;

    for (useconds_t sleep = FIRST_SLEEP_US;; sleep *= sleep < LONGEST_SLEEP_US ? 2 : 1) {
        for (int spin = 0; spin < SPINS; spin++) {
            if (!atomic_load_explicit(&lock->is_taken, memory_order_relaxed))
                return;
            __builtin_ia32_pause();
        }
        uncancelled_sleep(sleep);
        errno = saved_errno;
    }
}
