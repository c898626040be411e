/* Opens $PLUGIN, a build of plan_helper.c. */
#include <cufft.h>
#include <dlfcn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/programs/scenario.h"

static void *open_plugin(void)
{
    void *plugin = dlopen(getenv("PLUGIN"), RTLD_NOW);

    MUST(!plugin);
    return plugin;
}

static int only_opens(void)
{
    return dlclose(open_plugin());
}

static int leaks_its_plan(void)
{
    int (*make)(void) = dlsym(open_plugin(), "helper_plan");
    int plan = make();

    return is_short_of_memory() ? 0 : (int)cufftDestroy(plan);
}

static int has_it_destroy_a_plan(void)
{
    int (*destroy)(int) = dlsym(open_plugin(), "helper_destroy");
    cufftHandle plan;

    MUST(cufftPlan1d(&plan, 1000003, CUFFT_C2C, 1));
    return is_short_of_memory() ? destroy(plan) : (int)cufftDestroy(plan);
}

/* The parent has loaded everything and made a hooked call, but has not started CUDA. */
static int does_so_in_a_child(void)
{
    int status;

    open_plugin();
    cudaGetLastError();
    if (fork() == 0)
        exit(has_it_destroy_a_plan());
    return wait(&status) < 0 || status != 0;
}

SCENARIOS(SCENARIO(does_so_in_a_child), SCENARIO(only_opens), SCENARIO(leaks_its_plan),
          SCENARIO(has_it_destroy_a_plan))
