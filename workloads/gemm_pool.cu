/* A pool of cuBLAS handles for matrix products. If it cannot be filled, a smaller one will do. */
#include <cublas_v2.h>

#include "workload.cuh"

enum form {
    CORRECT,
    LEAK, /* of the handles made before the failure */
};

static const int MOST_HANDLES = 4, SIDE = 96, PRODUCTS = 6;
static const size_t CELLS = (size_t)SIDE * SIDE;

static enum form form;
static cublasHandle_t pool[MOST_HANDLES];
static int pooled;

static void pool_empty(void)
{
    while (pooled)
        cublasDestroy(pool[--pooled]);
}

static bool pool_fill(int size)
{
    for (pooled = 0; pooled < size; pooled++) {
        cublasStatus_t status = cublasCreate(&pool[pooled]); // reported: leak

        if (status != CUBLAS_STATUS_SUCCESS) {
            fprintf(stderr, "no pool of %d: %s\n", size, cublasGetStatusName(status));
            if (form != LEAK)
                pool_empty();
            return false;
        }
    }
    return true;
}

static float cell_at(size_t i)
{
    return (float)(i % 11) - 5;
}

static double square_at(size_t i)
{
    double sum = 0;

    for (size_t k = 0; k < SIDE; k++)
        sum += cell_at(k * SIDE + i % SIDE) * cell_at(i / SIDE * SIDE + k);
    return sum;
}

static bool square(cublasHandle_t handle, const float *matrix, float *result)
{
    const float one = 1, zero = 0;

    if (!succeeded(cudaMemset(result, 0, CELLS * sizeof *result)))
        return false;

    cublasStatus_t status = cublasSgemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, SIDE, SIDE, SIDE, &one,
                                        matrix, SIDE, matrix, SIDE, &zero, result, SIDE);
    if (status != CUBLAS_STATUS_SUCCESS)
        fprintf(stderr, "error: %s\n", cublasGetStatusName(status));
    return status == CUBLAS_STATUS_SUCCESS && verify_near(result, CELLS, square_at, 0);
}

int main(int argc, char **argv)
{
    float *matrices = NULL;
    int size = MOST_HANDLES;

    form = (enum form)choose_form(argc, argv, "correct leak");
    while (size && !pool_fill(size))
        size /= 2;

    bool ok = size && succeeded(cudaMalloc(&matrices, 2 * CELLS * sizeof *matrices)) &&
              upload(matrices, CELLS, cell_at);
    for (int i = 0; ok && i < PRODUCTS; i++)
        ok = square(pool[i % size], matrices, matrices + CELLS);
    cudaFree(matrices);
    pool_empty();
    return finish(ok);
}
