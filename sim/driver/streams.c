/* Streams and events. Work is done when it is submitted, so there is never anything to wait for. */
#include <string.h>
#include <time.h>

#include "sim/driver/driver.h"

bool stream_device(CUstream stream, int *device)
{
    bool is_default = !stream || stream == CU_STREAM_LEGACY || stream == CU_STREAM_PER_THREAD;
    const struct object *owner =
        is_default ? current_context() : find_handle(STREAM, (uint64_t)stream);

    if (owner && owner->capture != CU_STREAM_CAPTURE_STATUS_NONE)
        unimplemented("capturing other work than launches");
    if (owner)
        *device = owner->device;
    return owner != NULL;
}

CUresult stream_check(CUstream stream)
{
    int device;
    return stream_device(stream, &device) ? CUDA_SUCCESS : CUDA_ERROR_INVALID_HANDLE;
}

CUresult cuStreamCreate(CUstream *out, unsigned flags)
{
    if (out)
        memset(out, 0xff, sizeof(CUstream));
    ENTER(NEED_CONTEXT);
    return flags > CU_STREAM_NON_BLOCKING ? CUDA_ERROR_INVALID_VALUE
                                          : handle_create(STREAM, true, out);
}

CUresult cuStreamCreateWithPriority(CUstream *out, unsigned flags, int priority)
{
    (void)priority;
    return cuStreamCreate(out, flags);
}

CUresult cuStreamDestroy(CUstream stream)
{
    ENTER(NEED_DRIVER);
    return handle_destroy(STREAM, stream, CUDA_ERROR_INVALID_HANDLE);
}

CUresult cuStreamQuery(CUstream stream)
{
    ENTER(stream ? NEED_DRIVER : NEED_CONTEXT);
    return capture_forbids_waiting(stream) ? CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED
                                           : stream_check(stream);
}

static CUresult settle(CUresult status)
{
    if (status != CUDA_SUCCESS)
        return status;
    ENTER(NEED_DRIVER);
    pools_settle();
    return CUDA_SUCCESS;
}

CUresult cuStreamSynchronize(CUstream stream)
{
    return settle(cuStreamQuery(stream));
}

static CUresult submit(CUstream stream)
{
    ENTER(stream ? NEED_DRIVER : NEED_CONTEXT);
    return stream_check(stream);
}

CUresult cuStreamWaitEvent(CUstream stream, CUevent event, unsigned flags)
{
    CUresult status = submit(stream);

    (void)flags;
    return status == CUDA_SUCCESS ? cuEventQuery(event) : status;
}

CUresult cuLaunchHostFunc(CUstream stream, CUhostFn function, void *data)
{
    CUresult status = function ? submit(stream) : CUDA_ERROR_INVALID_VALUE;

    if (status == CUDA_SUCCESS)
        function(data);
    return status;
}

CUresult cuEventCreate(CUevent *out, unsigned flags)
{
    ENTER(NEED_CONTEXT);
    return flags > 7 ? CUDA_ERROR_INVALID_VALUE : handle_create(EVENT, true, out);
}

CUresult cuEventDestroy(CUevent event)
{
    ENTER(NEED_DRIVER);
    return handle_destroy(EVENT, event, CUDA_ERROR_INVALID_HANDLE);
}

CUresult cuEventRecord(CUevent handle, CUstream stream)
{
    ENTER(NEED_DRIVER);
    struct object *event = find_handle(EVENT, (uint64_t)handle);
    struct timespec time;
    int device;

    if (!event || !stream_device(stream, &device))
        return CUDA_ERROR_INVALID_HANDLE;
    clock_gettime(CLOCK_MONOTONIC, &time);
    event->value = (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
    event->ready = true;
    return CUDA_SUCCESS;
}

CUresult cuEventQuery(CUevent event)
{
    ENTER(NEED_DRIVER);
    return find_handle(EVENT, (uint64_t)event) ? CUDA_SUCCESS : CUDA_ERROR_INVALID_HANDLE;
}

CUresult cuEventSynchronize(CUevent event)
{
    return settle(cuEventQuery(event));
}

CUresult cuEventElapsedTime(float *milliseconds, CUevent first, CUevent second)
{
    ENTER(NEED_DRIVER);
    const struct object *start = find_handle(EVENT, (uint64_t)first);
    const struct object *end = find_handle(EVENT, (uint64_t)second);

    if (!milliseconds)
        return CUDA_ERROR_INVALID_VALUE;
    if (!start || !end || !start->ready || !end->ready)
        return CUDA_ERROR_INVALID_HANDLE;
    *milliseconds = (float)(int64_t)(end->value - start->value) / 1e6F;
    return CUDA_SUCCESS;
}
