/* A program's own library around cuFFT. It also makes calls from a thread while it is loaded. */
#include <cuda_runtime_api.h>
#include <cudnn.h>
#include <cufft.h>
#include <pthread.h>
#include <stdlib.h>

int helper_plan(void);
int helper_destroy(int plan);

int helper_plan(void)
{
    cufftHandle plan = 0;

    cufftPlan1d(&plan, 1000003, CUFFT_C2C, 1);
    return plan;
}

int helper_destroy(int plan)
{
    return (int)cufftDestroy(plan);
}

static void *warm_up(void *unused)
{
    cudnnTensorDescriptor_t tensor;

    cudaGetLastError();
    if (cudnnCreateTensorDescriptor(&tensor) == CUDNN_STATUS_SUCCESS)
        cudnnDestroyTensorDescriptor(tensor);
    return unused;
}

__attribute__((constructor)) static void start(void)
{
    pthread_t thread;

    if (getenv("WARM_UP") && pthread_create(&thread, NULL, warm_up, NULL) == 0)
        pthread_join(thread, NULL);
}
