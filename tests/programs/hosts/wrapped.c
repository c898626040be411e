/* Calls what the other preloads wrap. */
#include <dlfcn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/programs/hosts/take.h"
#include "tests/programs/scenario.h"

static int asks_for_session(void)
{
    take(1);
    return getsid(0) < 0;
}

static int waits(void)
{
    take(1);
    return waitpid(-1, NULL, WNOHANG) != -1;
}

static int looks_up(void)
{
    int (*answer)(void) = dlsym(RTLD_DEFAULT, "wrappers_answer");

    take(1);
    printf("answer: %d\n", answer ? answer() : 0);
    return 0;
}

/* One allocation through the runtime, and one through a function that dlsym() found. */
static int looks_up_the_driver(void)
{
    void *driver = dlopen("libcuda.so.1", RTLD_NOW);
    __typeof__(cuMemAlloc) *allocate = dlsym(driver, "cuMemAlloc_v2");
    __typeof__(cuMemFree) *release = dlsym(driver, "cuMemFree_v2");
    CUdeviceptr block;

    take(1);
    MUST(allocate(&block, 2 << 10));
    MUST(release(block));
    return 0;
}

SCENARIOS(SCENARIO(asks_for_session), SCENARIO(waits), SCENARIO(looks_up),
          SCENARIO(looks_up_the_driver))
