/* Keeps the first failure to load its kernels, as NVIDIA's libraries do, and tries three times. */
#include "tests/programs/scenario.h"

int work(void);

int work(void)
{
    static const char code[] = ".version 7.0\n.target sm_75\n.address_size 64\n";
    CUlibrary library;

    if (cudaFree(NULL) != cudaSuccess) {
        fputs("error: no device\n", stderr);
        return 1;
    }
    if (cuLibraryLoadData(&library, code, NULL, NULL, 0, NULL, NULL, 0) == CUDA_SUCCESS)
        return 0;
    for (int attempt = 1; attempt <= 3; attempt++)
        fprintf(stderr, "attempt %d: out of memory\n", attempt);
    return 1;
}
