/* Waiting on a word of the run state from another process. */
#ifndef CUFAULT_COMMON_STATE_FUTEX_H
#define CUFAULT_COMMON_STATE_FUTEX_H

#include <limits.h>
#include <linux/futex.h>
#include <stdatomic.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "common/clock.h"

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
