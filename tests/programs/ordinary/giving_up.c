/* Ways to end with an error while memory is held. */
#include <err.h>

#include "tests/programs/ordinary/ordinary.h"

#define CHECK(call)                                            \
    do {                                                       \
        cudaError_t status = (call);                           \
        if (status && complain(argv, __LINE__, #call, status)) \
            abort();                                           \
        if (status && IS("check_exits"))                       \
            exit(1);                                           \
        if (status && IS("check_dies"))                        \
            die();                                             \
        if (status)                                            \
            return 1;                                          \
    } while (0)

/* True if the program is to abort. */
static bool complain(char **argv, int line, const char *call, cudaError_t status)
{
    fprintf(stderr, "giving_up.c:%d: %s: %s\n", line, call, cudaGetErrorString(status));
    return IS("check_aborts");
}

static bool make_both(void **first, void **second)
{
    if (cudaMalloc(first, 64 * MIB)) // line: first
        return false;
    return !cudaMalloc(second, 64 * MIB);
}

__attribute__((always_inline)) static inline int run(bool resets)
{
    void *first = NULL;
    void *second = NULL;

    if (make_both(&first, &second))
        return cudaFree(first) || cudaFree(second);
    if (resets)
        cudaDeviceReset();
    return give_up();
}

__attribute__((noinline)) static int run_out_of_line(void)
{
    return run(false);
}

/* The first attempt leaves its block to the reset. */
static int reset_and_retry(void)
{
    return run(true) && run(false) && cudaDeviceReset() == cudaSuccess;
}

static cudaError_t allocate(void **block)
{
    return cudaMalloc(block, MIB);
}

__attribute__((noinline)) static void die(void)
{
    exit(give_up());
}

/* It has not returned when it gives up, so it need not free its blocks. */
static int run_or_die(void)
{
    void *first = NULL;
    void *second = NULL;

    if (!make_both(&first, &second))
        die();
    return cudaFree(first) || cudaFree(second);
}

int main(int argc, char **argv)
{
    void *blocks[5];
    cudaStream_t stream;

    MUST(argc != 2);
    if (IS("returning"))
        return run(false);
    if (IS("exiting"))
        exit(run(false));
    if (IS("dying") && run_out_of_line())
        die();
    if (IS("complaining") && run(false))
        errx(1, "giving up");
    if (IS("dying_inside"))
        return run_or_die();
    if (IS("resetting"))
        return run(true);
    if (IS("resetting_and_retrying"))
        return reset_and_retry();
    CHECK(cudaMalloc(&blocks[0], MIB));
    for (int i = 1; i < 5; i++)
        CHECK(allocate(&blocks[i]));
    CHECK(cudaStreamCreate(&stream));
    for (int i = 0; i < 5; i++)
        cudaFree(blocks[i]);
    return (int)cudaStreamDestroy(stream);
}
