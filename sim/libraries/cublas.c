/* cuBLAS's handles. */
#include <cublas_v2.h>

#include "sim/libraries/library.h"

enum {
    BLAS = 0xb1a5
};

struct cublasContext {
    struct handle base;
};

/* As in the real library, the blocks made before a failure stay allocated. */
cublasStatus_t cublasCreate(cublasHandle_t *out)
{
    static const size_t sizes[] = {1024, 128 << 10, 64 << 20};
    struct handle draft = {.type = BLAS};

    if (!out)
        return CUBLAS_STATUS_INVALID_VALUE;
    if (!library_start())
        return CUBLAS_STATUS_NOT_INITIALIZED;
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++)
        if (!handle_allocate(&draft, sizes[i]))
            return CUBLAS_STATUS_ALLOC_FAILED;

    cublasHandle_t handle = handle_new(BLAS, sizeof *handle);
    if (!handle)
        return CUBLAS_STATUS_ALLOC_FAILED;
    handle->base = draft;
    *out = handle;
    return CUBLAS_STATUS_SUCCESS;
}

static cublasStatus_t check(cublasHandle_t handle)
{
    return handle_is(handle, BLAS) ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_NOT_INITIALIZED;
}

cublasStatus_t cublasDestroy(cublasHandle_t handle)
{
    if (check(handle) != CUBLAS_STATUS_SUCCESS)
        return check(handle);
    handle_free_blocks(&handle->base);
    handle->base.type = 0;
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSetStream(cublasHandle_t handle, cudaStream_t stream)
{
    if (check(handle) == CUBLAS_STATUS_SUCCESS)
        handle->base.stream = stream;
    return check(handle);
}

cublasStatus_t cublasGetProperty(libraryPropertyType type, int *value)
{
    static const int version[] = {CUBLAS_VER_MAJOR, CUBLAS_VER_MINOR, CUBLAS_VER_PATCH};
    return library_property(type, version, value) ? CUBLAS_STATUS_SUCCESS
                                                  : CUBLAS_STATUS_INVALID_VALUE;
}

cublasStatus_t cublasGetVersion(cublasHandle_t handle, int *version)
{
    (void)handle;
    if (version)
        *version = CUBLAS_VERSION;
    return version ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_INVALID_VALUE;
}

size_t cublasGetCudartVersion(void)
{
    return CUDA_VERSION;
}

const char *cublasGetStatusName(cublasStatus_t status)
{
    switch (status) {
#define STATUS(name, code) \
    case code:             \
        return #name;
#include "cublas_statuses.def"
    default:
        return "<unknown>";
    }
}

const char *cublasGetStatusString(cublasStatus_t status)
{
    return cublasGetStatusName(status);
}

/* Only the handle matters in these, so each is defined under its name with no other parameter. */
#define ON_HANDLE(name, result)                                                   \
    cublasStatus_t on_handle_##name(cublasHandle_t handle) __asm__(#name);        \
    cublasStatus_t on_handle_##name(cublasHandle_t handle)                        \
    {                                                                             \
        return check(handle) == CUBLAS_STATUS_SUCCESS ? (result) : check(handle); \
    }
ON_HANDLE(cublasSetMathMode, CUBLAS_STATUS_SUCCESS)
ON_HANDLE(cublasSetPointerMode_v2, CUBLAS_STATUS_SUCCESS)
ON_HANDLE(cublasSetWorkspace_v2, CUBLAS_STATUS_SUCCESS)

#define FUNCTION(name) \
    ON_HANDLE(name,    \
              handle_run(&handle->base) ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_EXECUTION_FAILED)
#include "cublas_products.def"
