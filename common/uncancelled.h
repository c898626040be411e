/*
 * Keeps a thread from being cancelled in a system call of ours. It may hold a lock, and the
 * program did not ask for a cancellation point inside its CUDA call.
 */
#ifndef CUFAULT_COMMON_UNCANCELLED_H
#define CUFAULT_COMMON_UNCANCELLED_H

#include <pthread.h>
#include <unistd.h>

/* Returns what to pass to uncancelled_end(). */
static inline int uncancelled_begin(void)
{
    int state;

    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &state);
    return state;
}

static inline void uncancelled_end(int state)
{
    pthread_setcancelstate(state, NULL);
}

static inline void uncancelled_sleep(useconds_t microseconds)
{
    int state = uncancelled_begin();

    usleep(microseconds);
    uncancelled_end(state);
}

#endif
