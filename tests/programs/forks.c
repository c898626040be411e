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
    void *block;

    while (forks_left > 0) {
        MUST(cudaMalloc(&block, 256));
        MUST(cudaFree(block));
    }
    return unused;
}

/* The child needs the loader's lock, which the other thread must not have taken with it. */
static int beside_a_thread(void)
{
    pthread_t thread;

    is_short_of_memory();
    forks_left = 3000;
    MUST(pthread_create(&thread, NULL, churn, NULL));
    for (; forks_left; forks_left--) {
        if (fork() == 0)
            _exit(!dlopen("libresolv.so.2", RTLD_LAZY));
        wait(NULL);
    }
    return pthread_join(thread, NULL);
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
