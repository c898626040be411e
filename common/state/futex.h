/* Waiting on a word of the run state from another process, and the clock that both sides use. */
#ifndef CUFAULT_COMMON_STATE_FUTEX_H
#define CUFAULT_COMMON_STATE_FUTEX_H

#include <limits.h>
#include <linux/futex.h>
#include <stdatomic.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define MILLISECOND UINT64_C(1000000)
#define SECOND (1000 * MILLISECOND)

static inline uint64_t now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (uint64_t)time.tv_sec * SECOND + (uint64_t)time.tv_nsec;
}

/* Sleeps while `*word` is `value`, but never for long: callers check their condition again. */
static inline void futex_wait(_Atomic uint32_t *word, uint32_t value)
{
    struct timespec limit = {.tv_nsec = 50 * MILLISECOND};
    syscall(SYS_futex, word, FUTEX_WAIT, value, &limit, NULL, 0);
}

static inline void futex_wake(_Atomic uint32_t *word)
{
    syscall(SYS_futex, word, FUTEX_WAKE, INT_MAX, NULL, NULL, 0);
}

#endif
