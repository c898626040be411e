/* Starts processes in every way, while other threads allocate. */
#include <limits.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/programs/hosts/churn.h"

static char self[PATH_MAX];
static char *arguments[] = {self, "idle", NULL};

static int reap(pid_t pid)
{
    int status;

    PREMISE(pid > 0 && waitpid(pid, &status, 0) == pid);
    return status;
}

static int by_fork(void)
{
    pid_t pid = fork();

    if (pid == 0) {
        execv(self, arguments);
        _exit(96);
    }
    return reap(pid);
}

static int by_vfork(void)
{
    pid_t pid = vfork(); // NOLINT(clang-analyzer-security.insecureAPI.vfork)

    if (pid == 0) {
        execv(self, arguments);
        _exit(96);
    }
    return reap(pid);
}

static int by_spawn(void)
{
    pid_t pid;

    MUST(posix_spawn(&pid, self, NULL, NULL, arguments, environ));
    return reap(pid);
}

static int by_system(void)
{
    char command[PATH_MAX + 32];

    snprintf(command, sizeof command, "'%s' %s", self, arguments[1]);
    return system(command);
}

/* The last child of each kind uses CUDA. */
static int beside_threads(void)
{
    int (*const ways[])(void) = {by_fork, by_vfork, by_spawn, by_system};

    PREMISE(readlink("/proc/self/exe", self, sizeof self - 1) > 0);
    start_churn();
    for (int round = 1; round <= ROUNDS; round++) {
        arguments[1] = round == ROUNDS ? "child" : "idle";
        for (size_t i = 0; i < COUNT_OF(ways); i++)
            printf("status: %d\n", ways[i]());
    }
    end_churn();
    return 0;
}

static int idle(void)
{
    return 0;
}

static int child(void)
{
    take(1);
    return 0;
}

/* The parent tries before CUDA has started, so that its child can use CUDA on the same stack. */
static int heir(void)
{
    for (int i = 0; i <= ROUNDS; i++) {
        CUdeviceptr block;
        CUresult status = cuMemAlloc(&block, 1 << 10);

        fprintf(stderr, "status: %d\n", status);
        if (status == CUDA_SUCCESS)
            MUST(cuMemFree(block));
        if (i > 0)
            continue;

        pid_t pid = fork();
        if (pid)
            return reap(pid) != 0;
        MUST(cudaFree(NULL));
    }
    return 0;
}

SCENARIOS(SCENARIO(beside_threads), SCENARIO(idle), SCENARIO(child), SCENARIO(heir))
