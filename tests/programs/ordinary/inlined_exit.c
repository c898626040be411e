/* The optimiser merges the exit() of an inlined function with those of `main`. */
#include "tests/programs/ordinary/ordinary.h"

static int start(void)
{
    void *first, *second;

    if (cudaMalloc(&first, MIB))
        exit(1);
    if (cudaMalloc(&second, MIB))
        exit(1);
    return cudaFree(first) || cudaFree(second);
}

int main(int argc, char **argv)
{
    if (argc > 1 && argv[1])
        exit(1);

    int status = start();
    if (cudaDeviceSynchronize())
        exit(1);
    return status;
}
