/*
 * cufault-probe: the program that `cufault doctor` tries. With the argument `describe` it says what
 * it finds of the driver, one "KEY VALUE" a line. With `leak` it has one known defect.
 */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/process/gpu_helper_protocol.h"
#include "common/sizes.h"
#include "gpu_helper/driver.h"

static void describe_cards(void)
{
    int count = 0;

    driver.cuDeviceGetCount(&count);
    for (int device = 0; device < count && device < MAX_CARDS; device++) {
        char name[96] = "";
        size_t total = 0;

        driver.cuDeviceGetName(name, sizeof name, device);
        driver.cuDeviceTotalMem(&total, device);
        printf("card %s, %zu MiB\n", name, (size_t)(total / MEBIBYTE));
    }
    if (count && driver_enter(0))
        printf("free %zu\n", (size_t)driver_free_bytes());
}

static int describe(void)
{
    int version = 0;

    if (!driver_load()) {
        const char *reason = dlerror();

        printf("unloadable %s\n", reason ? reason : "no driver is named");
        return 0;
    }
    driver.cuDriverGetVersion(&version);
    printf("version %d\ninit %d\n", version, driver.cuInit(0));
    describe_cards();
    return 0;
}

/* When the second buffer cannot be had, it starts over, and forgets the first. */
static int leak(void)
{
    CUdeviceptr first = 0;
    CUdeviceptr second = 0;

    if (!driver_start() || !driver_enter(0))
        return 1;
    for (int attempt = 0; attempt < 2 && !second; attempt++)
        if (driver.cuMemAlloc(&first, PROBE_BYTES) != CUDA_SUCCESS ||
            driver.cuMemAlloc(&second, 2 * PROBE_BYTES) != CUDA_SUCCESS)
            second = 0;
    return !second || driver.cuMemFree(first) || driver.cuMemFree(second);
}

int main(int argc, char **argv)
{
    if (argc == 2 && strcmp(argv[1], "describe") == 0)
        return describe();
    if (argc == 2 && strcmp(argv[1], "leak") == 0)
        return leak();
    fputs("cufault-probe: this program is only started by cufault\n", stderr);
    return 2;
}
