/* A constructor that acquires several resources, and must give back all of them if one fails. */
#include "error_paths.cuh"

static const size_t CELLS = 16 * MIB;
static const size_t SIZE = CELLS * sizeof(uint32_t);

struct solver {
    cudaStream_t stream;
    uint32_t *grid, *next; /* on the device */
    uint32_t *results;     /* pinned */
};

static void solver_destroy(struct solver *solver)
{
    cudaFreeHost(solver->results);
    cudaFree(solver->next);
    cudaFree(solver->grid);
    if (solver->stream)
        cudaStreamDestroy(solver->stream);
}

static cudaError_t solver_unwind(struct solver *solver, cudaError_t status)
{
    report_low_memory();
    if (defect == LEAK)
        solver->grid = NULL;
    solver_destroy(solver);
    if (defect == DOUBLE_FREE)
        cudaFree(solver->grid); // reported: double-free
    cudaGetLastError();
    return status;
}

static cudaError_t solver_init(struct solver *solver)
{
    cudaStream_t stream;
    cudaError_t status = cudaStreamCreate(&stream);

    if (status != cudaSuccess) {
        cudaGetLastError();
        return status;
    }
    *solver = {stream, NULL, NULL, NULL};
    status = cudaMalloc(&solver->grid, SIZE); // reported: leak endless-retry
    if (status == cudaSuccess)
        status = cudaMalloc(&solver->next, SIZE); // reported: crash
    if (status == cudaSuccess || defect == IGNORED_FAILURE)
        status = cudaMallocHost(&solver->results, SIZE);
    return status == cudaSuccess ? status : solver_unwind(solver, status);
}

static __global__ void fill(uint32_t *grid, size_t count)
{
    size_t i = (size_t)blockIdx.x * blockDim.x + threadIdx.x;

    if (i < count)
        grid[i] = (uint32_t)i;
}

static __global__ void add_neighbours(uint32_t *next, const uint32_t *grid, size_t count)
{
    size_t i = (size_t)blockIdx.x * blockDim.x + threadIdx.x;

    if (i > 0 && i + 1 < count)
        next[i] = grid[i - 1] + grid[i + 1];
}

static uint32_t sum_of_neighbours(size_t i)
{
    return i > 0 && i + 1 < CELLS ? (uint32_t)(2 * i) : 0;
}

static bool solver_step(const struct solver *solver)
{
    cudaStream_t stream = solver->stream;

    if (!succeeded(cudaMemsetAsync(solver->next, 0, SIZE, stream))) // reported: ignored-failure
        return false;
    fill<<<blocks_for(CELLS), BLOCK, 0, stream>>>(solver->grid, CELLS);
    add_neighbours<<<blocks_for(CELLS), BLOCK, 0, stream>>>(solver->next, solver->grid, CELLS);
    return succeeded(cudaGetLastError()) &&
           succeeded(cudaMemcpyAsync(solver->results, solver->next, SIZE, cudaMemcpyDeviceToHost,
                                     stream)) &&
           succeeded(cudaStreamSynchronize(stream)) &&
           verify(solver->results, 0, CELLS, sum_of_neighbours);
}

int main(int argc, char **argv)
{
    struct solver solver;
    cudaError_t status;
    int attempts = 0;

    choose_defect(argc, argv);
    do
        status = solver_init(&solver);
    while (status == cudaErrorMemoryAllocation && (defect == ENDLESS_RETRY || ++attempts < 2));
    if (!succeeded(status))
        return 1;

    bool ok = solver_step(&solver);
    solver_destroy(&solver);
    return finish(ok);
}
