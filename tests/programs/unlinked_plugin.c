/* Uses cuFFT, cuBLAS and cuDNN without being linked to them. It leaks a handle of each. */
#include <cublas_v2.h>
#include <cudnn.h>
#include <cufft.h>

#include "tests/programs/scenario.h"

int work(void);

#pragma weak cusparseCreate
int cusparseCreate(void **handle);

#ifdef THROUGH_TABLE
static __typeof__(cufftDestroy) *const volatile destroy_plan = cufftDestroy;
#else
#define destroy_plan cufftDestroy
#endif

static cufftHandle plan;

static void make_plan(void)
{
    if (!plan && cufftPlan1d(&plan, 1000003, CUFFT_C2C, 1)) // line: plan
        exit(1);
}

__attribute__((constructor)) static void start(void)
{
    if (getenv("PLANS_AT_ONCE"))
        make_plan();
}

int work(void)
{
    cublasHandle_t blas;
    cudnnHandle_t dnn;

    printf("found: %d\n", cusparseCreate != NULL);
    make_plan();
    if (cublasCreate(&blas) || cudnnCreate(&dnn)) // line: handles
        exit(1);
    if (is_short_of_memory() && !getenv("CLEANS_UP"))
        return 0;
    return destroy_plan(plan) || cublasDestroy(blas) || cudnnDestroy(dnn);
}
