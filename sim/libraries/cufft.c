/* cuFFT's plans. */
#include <cufftXt.h>
#include <stdatomic.h>

#include "sim/libraries/fft_memory.h"

enum {
    MOST_PLANS = 4096
};

struct plan {
    struct handle base;
    _Atomic bool taken;
    bool ready, has_own_area, lacks_area;
    size_t area_bytes;
};

static struct plan plans[MOST_PLANS]; /* 0 is no plan */

static struct plan *find(cufftHandle handle)
{
    return handle > 0 && handle < MOST_PLANS && plans[handle].taken ? &plans[handle] : NULL;
}

static cufftResult make(cufftHandle handle, int rank, const long long *sides, long long batch,
                        bool wide, size_t *area_bytes)
{
    struct plan *plan = find(handle);
    struct shape shape;

    if (!plan || plan->ready)
        return CUFFT_INVALID_PLAN;

    cufftResult status = fft_measure(&shape, rank, sides, batch, wide);
    if (status == CUFFT_SUCCESS)
        status = library_start() ? fft_allocate(&plan->base, &shape, !plan->has_own_area)
                                 : CUFFT_INTERNAL_ERROR;
    plan->ready = status == CUFFT_SUCCESS;
    if (!plan->ready)
        handle_free_blocks(&plan->base);
    plan->area_bytes = plan->ready ? fft_area_bytes(&shape) : 0;
    plan->lacks_area = plan->has_own_area && plan->area_bytes;
    if (area_bytes)
        *area_bytes = plan->area_bytes;
    return status;
}

cufftResult cufftGetProperty(libraryPropertyType type, int *value)
{
    static const int version[] = {CUFFT_VER_MAJOR, CUFFT_VER_MINOR, CUFFT_VER_PATCH};
    return library_property(type, version, value) ? CUFFT_SUCCESS : CUFFT_INVALID_VALUE;
}

cufftResult cufftGetVersion(int *version)
{
    if (version)
        *version = CUFFT_VERSION;
    return version ? CUFFT_SUCCESS : CUFFT_INVALID_VALUE;
}

cufftResult cufftCreate(cufftHandle *out)
{
    for (cufftHandle handle = 1; out && handle < MOST_PLANS; handle++) {
        if (!atomic_exchange(&plans[handle].taken, true)) {
            *out = handle;
            return CUFFT_SUCCESS;
        }
    }
    return out ? CUFFT_ALLOC_FAILED : CUFFT_INVALID_VALUE;
}

cufftResult cufftDestroy(cufftHandle handle)
{
    struct plan *plan = find(handle);

    if (!plan)
        return CUFFT_INVALID_PLAN;
    handle_free_blocks(&plan->base);
    plan->base.stream = NULL;
    plan->ready = plan->has_own_area = false;
    plan->taken = false;
    return CUFFT_SUCCESS;
}

static bool is_double(cufftType type)
{
    return type == CUFFT_Z2Z || type == CUFFT_D2Z || type == CUFFT_Z2D;
}

cufftResult cufftMakePlan1d(cufftHandle plan, int x, cufftType type, int batch, size_t *bytes)
{
    return make(plan, 1, (long long[]){x}, batch, is_double(type), bytes);
}

cufftResult cufftMakePlan2d(cufftHandle plan, int x, int y, cufftType type, size_t *bytes)
{
    return make(plan, 2, (long long[]){x, y}, 1, is_double(type), bytes);
}

cufftResult cufftMakePlan3d(cufftHandle plan, int x, int y, int z, cufftType type, size_t *bytes)
{
    return make(plan, 3, (long long[]){x, y, z}, 1, is_double(type), bytes);
}

/* How the data lies in memory makes no difference here. */
#define LAYOUT(Int, side) Int *side##_embed, Int side##_stride, Int side##_distance
#define IGNORE(side) (void)side##_embed, (void)side##_stride, (void)side##_distance

cufftResult cufftMakePlanMany(cufftHandle plan, int rank, int *n, LAYOUT(int, in), LAYOUT(int, out),
                              cufftType type, int batch, size_t *bytes)
{
    long long sides[3] = {0};

    IGNORE(in), IGNORE(out);
    for (int i = 0; n && i < rank && i < 3; i++)
        sides[i] = n[i];
    return make(plan, rank, sides, batch, is_double(type), bytes);
}

cufftResult cufftMakePlanMany64(cufftHandle plan, int rank, long long *n, LAYOUT(long long, in),
                                LAYOUT(long long, out), cufftType type, long long batch,
                                size_t *bytes)
{
    IGNORE(in), IGNORE(out);
    return make(plan, rank, n, batch, is_double(type), bytes);
}

cufftResult cufftXtMakePlanMany(cufftHandle plan, int rank, long long *n, LAYOUT(long long, in),
                                cudaDataType from, LAYOUT(long long, out), cudaDataType to,
                                long long batch, size_t *bytes, cudaDataType type)
{
    IGNORE(in), IGNORE(out), (void)from, (void)to;
    return make(plan, rank, n, batch, type == CUDA_C_64F, bytes);
}

/* The body of a call that plans at once. A failure leaves no plan. */
#define PLAN(maker, ...)                    \
    cufftResult status = cufftCreate(plan); \
    return status == CUFFT_SUCCESS ? finish(plan, maker(*plan, __VA_ARGS__, NULL)) : status

static cufftResult finish(cufftHandle *plan, cufftResult status)
{
    if (status != CUFFT_SUCCESS) {
        cufftDestroy(*plan);
        *plan = 0;
    }
    return status;
}

cufftResult cufftPlan1d(cufftHandle *plan, int x, cufftType type, int batch)
{
    PLAN(cufftMakePlan1d, x, type, batch);
}

cufftResult cufftPlan2d(cufftHandle *plan, int x, int y, cufftType type)
{
    PLAN(cufftMakePlan2d, x, y, type);
}

cufftResult cufftPlan3d(cufftHandle *plan, int x, int y, int z, cufftType type)
{
    PLAN(cufftMakePlan3d, x, y, z, type);
}

cufftResult cufftPlanMany(cufftHandle *plan, int rank, int *n, LAYOUT(int, in), LAYOUT(int, out),
                          cufftType type, int batch)
{
    PLAN(cufftMakePlanMany, rank, n, in_embed, in_stride, in_distance, out_embed, out_stride,
         out_distance, type, batch);
}

/* Defines a call that changes or reads one thing in a plan. */
#define ON_PLAN(name, parameter, action)                  \
    cufftResult name(cufftHandle handle, parameter)       \
    {                                                     \
        struct plan *plan = find(handle);                 \
        if (plan)                                         \
            action;                                       \
        return plan ? CUFFT_SUCCESS : CUFFT_INVALID_PLAN; \
    }
ON_PLAN(cufftSetAutoAllocation, int automatic, plan->has_own_area = !automatic)
ON_PLAN(cufftSetWorkArea, void *area, plan->lacks_area &= !area)
ON_PLAN(cufftSetStream, cudaStream_t stream, plan->base.stream = stream)
ON_PLAN(cufftGetSize, size_t *bytes, *bytes = plan->area_bytes)

static cufftResult execute(cufftHandle handle, const void *from, const void *to)
{
    const struct plan *plan = find(handle);

    if (!plan || !plan->ready)
        return CUFFT_INVALID_PLAN;
    if (!from || !to)
        return CUFFT_INVALID_VALUE;
    if (plan->lacks_area)
        return CUFFT_NO_WORKSPACE;
    return handle_run(&plan->base) ? CUFFT_SUCCESS : CUFFT_EXEC_FAILED;
}

#define EXECUTE(name, From, To, ...)                                      \
    cufftResult name(cufftHandle plan, From *from, To *to, ##__VA_ARGS__) \
    {                                                                     \
        return execute(plan, from, to);                                   \
    }
#define DIRECTION __attribute__((unused)) int direction
EXECUTE(cufftExecC2C, cufftComplex, cufftComplex, DIRECTION)
EXECUTE(cufftExecR2C, cufftReal, cufftComplex)
EXECUTE(cufftExecC2R, cufftComplex, cufftReal)
EXECUTE(cufftExecZ2Z, cufftDoubleComplex, cufftDoubleComplex, DIRECTION)
EXECUTE(cufftExecD2Z, cufftDoubleReal, cufftDoubleComplex)
EXECUTE(cufftExecZ2D, cufftDoubleComplex, cufftDoubleReal)
EXECUTE(cufftXtExec, void, void, DIRECTION)
