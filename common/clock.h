/* The clock that the harness and the injector share. Times are in nanoseconds. */
#ifndef CUFAULT_COMMON_CLOCK_H
#define CUFAULT_COMMON_CLOCK_H

#include <stdint.h>
#include <time.h>

#define MICROSECOND UINT64_C(1000)
#define MILLISECOND (1000 * MICROSECOND)
#define SECOND (1000 * MILLISECOND)

static inline uint64_t nanoseconds_of(struct timespec time)
{
    return (uint64_t)time.tv_sec * SECOND + (uint64_t)time.tv_nsec;
}

static inline uint64_t time_on(clockid_t clock)
{
    struct timespec time;
    clock_gettime(clock, &time);
    return nanoseconds_of(time);
}

static inline uint64_t now(void)
{
    return time_on(CLOCK_MONOTONIC);
}

#endif
