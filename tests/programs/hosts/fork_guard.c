/*
 * A library that starts before the injector, and whose fork handlers use CUDA. A handler that waits
 * for a lock which other threads hold around their CUDA calls needs the same order.
 */
#include <pthread.h>

#include "tests/programs/hosts/take.h"

static void before_fork(void)
{
    take(3);
}

static void after_fork(void)
{
    take(4);
}

__attribute__((constructor)) static void start(void)
{
    pthread_atfork(before_fork, after_fork, NULL);
}
