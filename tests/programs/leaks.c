/* Ways to leave memory at exit, of which only some are leaks. */
#include "tests/programs/scenario.h"

static void *kept[8];

static int lifelong(void)
{
    MUST(cudaMalloc(&kept[0], 4 * MIB)); // line: lifelong
    is_short_of_memory();
    return 0;
}

static int obtained_on_retry(void)
{
    if (cudaMalloc(&kept[0], 7 * MIB) != cudaSuccess)
        MUST(cudaMalloc(&kept[0], 7 * MIB));
    return 0;
}

static int fallback_in_halves(void)
{
    if (cudaMalloc(&kept[0], 7 * MIB) != cudaSuccess)
        for (int i = 0; i < 2; i++)
            MUST(cudaMallocHost(&kept[i], 7 * MIB / 2));
    return 0;
}

static bool set_up(void)
{
    MUST(cudaMalloc(&kept[0], 2 * MIB));
    if (cudaMalloc(&kept[1], 7 * MIB) == cudaSuccess)
        return true;
    MUST(cudaFree(kept[0]));
    return false;
}

static int set_up_again(void)
{
    if (set_up())
        return 0;
    return set_up() ? 0 : 1;
}

/* The failed site's missing block must not excuse one that was made before the failure. */
static int hidden_by_failure(void)
{
    void *scratch;

    MUST(cudaMalloc(&scratch, 2 * MIB)); // line: hidden
    if (cudaMalloc(&kept[0], 7 * MIB) == cudaSuccess)
        MUST(cudaFree(scratch));
    return 0;
}

static int one_more_than_usual(void)
{
    int count = is_short_of_memory() ? 4 : 3;

    for (int i = 0; i < count; i++)
        MUST(cudaMalloc(&kept[i % 3], MIB)); // line: one more
    return 0;
}

/* True if it left a block behind. */
static bool leak_on_failure(void)
{
    void *block;

    MUST(cudaMalloc(&block, 3 * MIB)); // line: on failure
    if (is_short_of_memory())
        return true;
    MUST(cudaFree(block));
    return false;
}

static int recovering(void)
{
    leak_on_failure();
    return 0;
}

static int before_reset(void)
{
    leak_on_failure();
    MUST(cudaDeviceReset());
    return 0;
}

static int returning_error(void)
{
    if (!leak_on_failure())
        return 0;
    fputs("error: out of memory after 3 MiB\n", stderr);
    return 5;
}

static int calling_exit(void)
{
    if (leak_on_failure())
        exit(5);
    return 0;
}

static void free_late(void)
{
    cudaFree(kept[0]);
}

/* The runtime has shut down by the time this handler runs, so the free never reaches the driver. */
static int freed_too_late(void)
{
    atexit(free_late);
    return lifelong();
}

static int released_but_mapped(void)
{
    CUmemGenericAllocationHandle memory;
    CUdeviceptr range;

    MUST(cudaSetDevice(0));
    MUST(cuMemAddressReserve(&range, 2 * MIB, 0, 0, 0));
    MUST(cuMemCreate(&memory, 2 * MIB, &device_memory, 0)); // line: mapped
    MUST(cuMemMap(range, 2 * MIB, 0, memory, 0));
    MUST(cuMemRelease(memory));
    if (!is_short_of_memory())
        MUST(cuMemUnmap(range, 2 * MIB));
    return 0;
}

static int executable_graph(void)
{
    cudaGraph_t graph;
    cudaGraphExec_t executable;

    MUST(cudaGraphCreate(&graph, 0));
    MUST(cudaGraphInstantiate(&executable, graph, 0)); // line: graph
    MUST(cudaGraphDestroy(graph));
    if (!is_short_of_memory())
        MUST(cudaGraphExecDestroy(executable));
    return 0;
}

/* A captured allocation is the graph's, and may be failed without ending the capture. */
static int captured(void)
{
    cudaStream_t stream;
    cudaGraph_t graph;
    void *block;

    MUST(cudaStreamCreate(&stream));
    MUST(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    if (cudaMallocAsync(&block, 7 * MIB, stream) != cudaSuccess)
        for (int i = 0; i < 2; i++)
            MUST(cudaMallocAsync(&block, 7 * MIB, stream));
    MUST(cudaStreamEndCapture(stream, &graph));
    MUST(cudaGraphDestroy(graph));
    MUST(cudaStreamDestroy(stream));
    return 0;
}

SCENARIOS(SCENARIO(lifelong), SCENARIO(obtained_on_retry), SCENARIO(fallback_in_halves),
          SCENARIO(set_up_again), SCENARIO(hidden_by_failure), SCENARIO(one_more_than_usual),
          SCENARIO(recovering), SCENARIO(before_reset), SCENARIO(returning_error),
          SCENARIO(calling_exit), SCENARIO(freed_too_late), SCENARIO(released_but_mapped),
          SCENARIO(executable_graph), SCENARIO(captured))
