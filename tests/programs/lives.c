/* Ways for a program to be several processes, to use its streams and files, and to end. */
#include <signal.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "tests/programs/scenario.h"

static int aborting(void)
{
    if (is_short_of_memory())
        abort();
    return 0;
}

static int crashing(void)
{
    return is_short_of_memory() ? raise(SIGSEGV) : 0;
}

static int killed(void)
{
    return is_short_of_memory() ? raise(SIGKILL) : 0;
}

static int giving_up(void)
{
    return is_short_of_memory() ? 5 : 0;
}

static int coping(void)
{
    is_short_of_memory();
    return 0;
}

static int overflowing(void)
{
    volatile char *bytes = malloc(8);

    bytes[is_short_of_memory() ? 8 : 0] = 1;
    free((void *)bytes);
    return 0;
}

/* Leaves a grandchild in a session of its own, both deaf to polite signals, and hangs. */
static int stubborn(void)
{
    if (!is_short_of_memory())
        return 0;
    signal(SIGTERM, SIG_IGN);
    signal(SIGINT, SIG_IGN);
    signal(SIGHUP, SIG_IGN);
    if (fork() == 0 && (setsid() < 0 || fork() != 0))
        _exit(0);
    printf("pid %d\n", getpid());
    fflush(stdout);
    for (;;)
        pause();
}

static _Noreturn void work(int number)
{
    void *block;

    MUST(cudaMalloc(&block, (size_t)number * MIB)); // line: worker
    if (!is_short_of_memory())
        MUST(cudaFree(block));
    _exit(0);
}

static int workers(void)
{
    for (int number = 1; number <= 3; number++)
        if (fork() == 0)
            work(number);
    while (wait(NULL) > 0)
        continue;
    return 0;
}

/* The child cannot use CUDA, and must not be charged with its parent's block. */
static int forking_late(void)
{
    void *block;

    MUST(cudaMalloc(&block, MIB));
    if (is_short_of_memory() && fork() == 0)
        _exit(cuInit(0) == CUDA_SUCCESS);
    wait(NULL);
    return (int)cudaFree(block);
}

static int replacing(void)
{
    is_short_of_memory();
    execl("/proc/self/exe", "lives", "coping", NULL);
    return 1;
}

static int calling_system(void)
{
    char command[64];

    snprintf(command, sizeof command, "exec /proc/%d/exe aborting", getpid());
    return system(command) == -1; // NOLINT(cert-env33-c)
}

static int counting_input(void)
{
    size_t count = 0;

    is_short_of_memory();
    while (getchar() != EOF)
        count++;
    printf("read %zu bytes\n", count);
    return 0;
}

/* Prints and writes the result, which is wrong after a failure if WRONG is set. */
static int reporting(void)
{
    bool failed = is_short_of_memory();
    int result = failed && getenv("WRONG") ? 41 : 42;
    FILE *file = failed && getenv("NO_FILE") ? NULL : fopen("result.txt", "w");
    struct timespec time;

    clock_gettime(CLOCK_MONOTONIC, &time);
    printf("time %ld.%ld\n", time.tv_sec, time.tv_nsec);
    if (failed)
        puts("retrying");
    printf("result %d\n", result);
    if (file) {
        fprintf(file, "%d\n", result);
        fclose(file);
    }
    return 0;
}

SCENARIOS(SCENARIO(aborting), SCENARIO(crashing), SCENARIO(killed), SCENARIO(giving_up),
          SCENARIO(coping), SCENARIO(overflowing), SCENARIO(stubborn), SCENARIO(workers),
          SCENARIO(forking_late), SCENARIO(replacing), SCENARIO(calling_system),
          SCENARIO(counting_input), SCENARIO(reporting))
