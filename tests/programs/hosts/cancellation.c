/*
 * Ends threads early, and allocates while and after they end. Built as C, where clean-up handlers
 * are reached by longjmp, and with -fexceptions, where they are landing pads as destructors are.
 */
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/programs/hosts/take.h"
#include "tests/programs/scenario.h"

void cancelling(void);
void cancelling_early(void);

static sem_t holding;
static pid_t sleeper;
static int cleaned;

static void clean_up(void *block)
{
    MUST(cudaFree(block));
    cleaned++;
}

static void *hold(void *ending)
{
    void *block;

    MUST(cudaMalloc(&block, 1 << 10));
    pthread_cleanup_push(clean_up, block);
    MUST(sem_post(&holding));
    ((void (*)(void))ending)();
    pthread_cleanup_pop(0);
    return NULL;
}

static void by_exit(void)
{
    pthread_exit(PTHREAD_CANCELED);
}

static void in_pause(void)
{
    pause();
}

/* The injector wraps this one, so its frames are unwound too. */
static void in_wait(void)
{
    waitpid(sleeper, NULL, 0);
}

static void *afterwards(void *unused)
{
    take(2);
    return unused;
}

static void join_and_go_on(pthread_t thread)
{
    void *result;

    MUST(pthread_join(thread, &result));
    printf("cancelled: %d\n", result == PTHREAD_CANCELED);
    MUST(pthread_create(&thread, NULL, afterwards, NULL));
    MUST(pthread_join(thread, NULL));
}

void cancelling(void)
{
    void (*const endings[])(void) = {by_exit, in_pause, in_wait};

    MUST(posix_spawnp(&sleeper, "sleep", NULL, NULL, (char *[]){"sleep", "300", NULL}, environ));
    MUST(sem_init(&holding, 0, 0));
    for (size_t i = 0; i < COUNT_OF(endings); i++) {
        pthread_t thread;

        MUST(pthread_create(&thread, NULL, hold, endings[i]));
        MUST(sem_wait(&holding));
        if (endings[i] != by_exit)
            MUST(pthread_cancel(thread));
        join_and_go_on(thread);
    }
    printf("cleaned: %d\n", cleaned);
    MUST(kill(sleeper, SIGTERM));
    waitpid(sleeper, NULL, 0);
}

/* No simulated call is a cancellation point: not the first, a query, or one that is refused. */
static void *doomed(void *steps)
{
    size_t free_bytes, total;
    void *block;

    MUST(pthread_cancel(pthread_self()));
    MUST(cudaFree(NULL));
    ++*(int *)steps;
    take(1);
    ++*(int *)steps;
    MUST(cudaMemGetInfo(&free_bytes, &total));
    ++*(int *)steps;
    PREMISE(cudaMalloc(&block, total + MIB) == cudaErrorMemoryAllocation);
    ++*(int *)steps;
    pthread_testcancel();
    return NULL;
}

void cancelling_early(void)
{
    pthread_t thread;
    int steps = 0;

    MUST(pthread_create(&thread, NULL, doomed, &steps));
    join_and_go_on(thread);
    printf("steps: %d\n", steps);
}
