/* Forks at the worst moments: while a CUDA call is under way. */
#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/programs/scenario.h"

static _Atomic int forks_left;

static void *churn(void *unused)
{
    cudaEvent_t event;

    while (forks_left > 0) {
        MUST(cudaEventCreate(&event));
        MUST(cudaEventDestroy(event));
    }
    return unused;
}

/* The child needs the loader's lock, which another thread must not have taken with it. */
static int beside_a_thread(void)
{
    pthread_t threads[3];

    is_short_of_memory();
    forks_left = 3000;
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        MUST(pthread_create(&threads[i], NULL, churn, NULL));
    for (; forks_left; forks_left--) {
        if (fork() == 0)
            _exit(!dlopen("libresolv.so.2", RTLD_LAZY));
        wait(NULL);
    }
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        MUST(pthread_join(threads[i], NULL));
    return 0;
}

static void fork_and_wait(int signal)
{
    (void)signal;
    if (forks_left <= 0)
        return;
    if (fork() == 0)
        _exit(0);
    wait(NULL);
    forks_left--;
    ualarm(200, 0);
}

static int in_a_handler(void)
{
    is_short_of_memory();
    forks_left = 300;
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = fork_and_wait}, NULL);
    ualarm(200, 0);
    churn(NULL);
    return 0;
}

SCENARIOS(SCENARIO(beside_a_thread), SCENARIO(in_a_handler))
