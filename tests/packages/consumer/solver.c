/*
 * A user's program, with two buffers. It finds the driver itself, so it builds with no toolkit.
 * Usage: solver correct|leak [in-process]
 */
#include <cufault.h>
#include <stdbool.h>
#include <stdio.h>

static int (*allocate)(uint64_t *address, size_t size);
static int (*release)(uint64_t address);

static bool start_driver(void)
{
    void *driver = dlopen("libcuda.so.1", RTLD_NOW);
    void *context;

    if (!driver)
        return false;

    int (*init)(unsigned) = dlsym(driver, "cuInit");
    int (*retain)(void **, int) = dlsym(driver, "cuDevicePrimaryCtxRetain");
    int (*make_current)(void *) = dlsym(driver, "cuCtxSetCurrent");

    allocate = dlsym(driver, "cuMemAlloc_v2");
    release = dlsym(driver, "cuMemFree_v2");
    return init(0) == 0 && retain(&context, 0) == 0 && make_current(context) == 0;
}

static bool solve(bool leaks)
{
    uint64_t first;
    uint64_t second;

    if (allocate(&first, 4 << 20) != 0) // leaked
        return false;

    bool solved = allocate(&second, 4 << 20) == 0;
    if (solved)
        release(second);
    if (solved || !leaks)
        release(first);
    return solved;
}

static bool survives_every_failure(bool leaks)
{
    cufault_sweep_begin(NULL);
    while (cufault_sweep_next())
        if (!solve(leaks) && cufault_read(CUFAULT_FIRED) == 0)
            return false;
    if (cufault_sweep_end() == 0)
        return true;
    fprintf(stderr, "in-process: %s\n", cufault_error());
    return false;
}

int main(int argc, char **argv)
{
    if (argc < 2 || !start_driver())
        return 2;

    bool leaks = strcmp(argv[1], "leak") == 0;
    if (argc > 2)
        return !survives_every_failure(leaks);
    for (int attempt = 0; attempt < 2; attempt++)
        if (solve(leaks))
            return 0;
    fputs("out of memory\n", stderr);
    return 1;
}
