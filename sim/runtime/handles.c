/* Streams, events, graphs and loaded code, whose handles are the driver's own. */
#include "sim/runtime/runtime.h"

/* Defines the runtime function `name` as one driver call. */
#define AS(name, parameters, call) \
    cudaError_t name parameters    \
    {                              \
        FORWARD(call);             \
    }

// clang-format off
AS(cudaStreamCreate, (cudaStream_t *out), cuStreamCreate(out, 0))
AS(cudaStreamCreateWithFlags, (cudaStream_t *out, unsigned flags), cuStreamCreate(out, flags))
AS(cudaStreamCreateWithPriority, (cudaStream_t *out, unsigned flags, int priority),
   cuStreamCreateWithPriority(out, flags, priority))
AS(cudaStreamDestroy, (cudaStream_t stream), cuStreamDestroy(stream))
AS(cudaStreamQuery, (cudaStream_t stream), cuStreamQuery(stream))
AS(cudaStreamSynchronize, (cudaStream_t stream), cuStreamSynchronize(stream))
AS(cudaStreamWaitEvent, (cudaStream_t stream, cudaEvent_t event, unsigned flags),
   cuStreamWaitEvent(stream, event, flags))
AS(cudaStreamIsCapturing, (cudaStream_t stream, enum cudaStreamCaptureStatus *out),
   cuStreamIsCapturing(stream, (CUstreamCaptureStatus *)out))
AS(cudaStreamBeginCapture, (cudaStream_t stream, enum cudaStreamCaptureMode mode),
   cuStreamBeginCapture(stream, (CUstreamCaptureMode)mode))
AS(cudaStreamEndCapture, (cudaStream_t stream, cudaGraph_t *out), cuStreamEndCapture(stream, out))
AS(cudaLaunchHostFunc, (cudaStream_t stream, cudaHostFn_t function, void *data),
   cuLaunchHostFunc(stream, function, data))

AS(cudaEventCreate, (cudaEvent_t *out), cuEventCreate(out, 0))
AS(cudaEventCreateWithFlags, (cudaEvent_t *out, unsigned flags), cuEventCreate(out, flags))
AS(cudaEventDestroy, (cudaEvent_t event), cuEventDestroy(event))
AS(cudaEventRecord, (cudaEvent_t event, cudaStream_t stream), cuEventRecord(event, stream))
AS(cudaEventQuery, (cudaEvent_t event), cuEventQuery(event))
AS(cudaEventSynchronize, (cudaEvent_t event), cuEventSynchronize(event))
AS(cudaEventElapsedTime, (float *milliseconds, cudaEvent_t start, cudaEvent_t end),
   cuEventElapsedTime(milliseconds, start, end))

AS(cudaGraphCreate, (cudaGraph_t *out, unsigned flags), cuGraphCreate(out, flags))
AS(cudaGraphClone, (cudaGraph_t *out, cudaGraph_t graph), cuGraphClone(out, graph))
AS(cudaGraphDestroy, (cudaGraph_t graph), cuGraphDestroy(graph))
AS(cudaGraphInstantiate, (cudaGraphExec_t *out, cudaGraph_t graph, unsigned long long flags),
   cuGraphInstantiateWithFlags(out, graph, flags))
AS(cudaGraphLaunch, (cudaGraphExec_t graph, cudaStream_t stream), cuGraphLaunch(graph, stream))
AS(cudaGraphUpload, (cudaGraphExec_t graph, cudaStream_t stream), cuGraphUpload(graph, stream))
AS(cudaGraphExecDestroy, (cudaGraphExec_t graph), cuGraphExecDestroy(graph))

AS(cudaLibraryLoadData,
   (cudaLibrary_t *out, const void *code, enum cudaJitOption *jit, void **jit_values,
    unsigned jit_count, enum cudaLibraryOption *options, void **values, unsigned count),
   cuLibraryLoadData(out, code, (CUjit_option *)jit, jit_values, jit_count,
                     (CUlibraryOption *)options, values, count))
AS(cudaLibraryLoadFromFile,
   (cudaLibrary_t *out, const char *path, enum cudaJitOption *jit, void **jit_values,
    unsigned jit_count, enum cudaLibraryOption *options, void **values, unsigned count),
   cuLibraryLoadFromFile(out, path, (CUjit_option *)jit, jit_values, jit_count,
                         (CUlibraryOption *)options, values, count))
AS(cudaLibraryUnload, (cudaLibrary_t library), cuLibraryUnload(library))
// clang-format on
