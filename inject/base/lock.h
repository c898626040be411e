/*
 * A lock that is mostly held for a fraction of a microsecond, and now and then for seconds. A
 * mutex would cost a second locked instruction and, when threads meet, two system calls.
 */
#ifndef CUFAULT_INJECT_BASE_LOCK_H
#define CUFAULT_INJECT_BASE_LOCK_H

#include <stdatomic.h>
#include <stdbool.h>

#include "common/rare.h"

/* Starts zeroed. */
struct lock {
    _Atomic bool is_taken;
    _Atomic bool is_wanted; /* A thread has waited long for it. */
};

RARE void lock_await(struct lock *lock);

static inline void lock_take(struct lock *lock)
{
    if (atomic_load_explicit(&lock->is_wanted, memory_order_relaxed) ||
        atomic_exchange_explicit(&lock->is_taken, true, memory_order_acquire))
        lock_await(lock);
}

static inline void lock_give(struct lock *lock)
{
    atomic_store_explicit(&lock->is_taken, false, memory_order_release);
}

#endif
