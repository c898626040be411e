/*
 * Checks the tables against NVIDIA's headers as it compiles, and has no code. A library's rows are
 * checked if HAS_<FILE> says that its headers were found. driver_hooks.c does this for the driver's
 * rows.
 */
#include <cstddef>
#include <cuda.h>
#include <cuda_runtime_api.h>
#include <tuple>
#include <type_traits>

#include "common/calls/nccl_abi.h"
#include "common/calls/words.h"

#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

#define IF_CUDART(...) __VA_ARGS__

#ifdef HAS_CUFFT
#include <cufftXt.h>
#define IF_CUFFT(...) __VA_ARGS__
#else
#define IF_CUFFT(...)
#endif

#ifdef HAS_CUDNN
#include <cudnn.h>
#define IF_CUDNN(...) __VA_ARGS__
#else
#define IF_CUDNN(...)
#endif

#ifdef HAS_CUBLAS
#define CUBLAS_V2_H_ /* which would rename cublasSgemm and the like */
#define CUBLASAPI
#include <cublasLt.h>
#include <cublasXt.h>
#define IF_CUBLAS(...) __VA_ARGS__
#else
#define IF_CUBLAS(...)
#endif

#ifdef HAS_CUSOLVER
#include <cusolverDn.h>
#include <cusolverRf.h>
#include <cusolverSp.h>
#define IF_CUSOLVER(...) __VA_ARGS__
#else
#define IF_CUSOLVER(...)
#endif

#ifdef HAS_CUSPARSE
#include <cusparse.h>
#define IF_CUSPARSE(...) __VA_ARGS__
#else
#define IF_CUSPARSE(...)
#endif

#ifdef HAS_CURAND
#include <curand.h>
#define IF_CURAND(...) __VA_ARGS__
#else
#define IF_CURAND(...)
#endif

#ifdef HAS_NCCL
#include <nccl.h>
#define IF_NCCL(...) __VA_ARGS__
#else
#define IF_NCCL(...)
#endif

#ifdef HAS_NVML
#include <nvml.h>
#define IF_NVML(...) __VA_ARGS__
#else
#define IF_NVML(...)
#endif

#define IF_CUBLASLT IF_CUBLAS

#define SAME(name, code) static_assert((int)(name) == (code), #name " is not " #code);

#define STATUS(code, sticky, driver, runtime, text) \
    SAME(CUDA_ERROR_##driver, code) SAME(cudaError##runtime, code)
#define NEWER_STATUS(...)
#include "common/calls/statuses.def"

#define STATUS(api, name, code) IF_##api(SAME(name, code))
/* The build uses cuDNN 9's headers. To check the other column, compile this file with version 8's.
 */
#if defined(CUDNN_MAJOR) && CUDNN_MAJOR == 8
#define DNN_BOTH(name, code, old) SAME(name, old)
#define DNN_NEW(name, code, old)
#else
#define DNN_BOTH(name, code, old) IF_CUDNN(SAME(name, code))
#define DNN_NEW DNN_BOTH
#endif
#if defined(CUDNN_VERSION) && CUDNN_VERSION < 91900
#define DNN_LATER(...)
#endif
#include "common/calls/library_statuses.def"

/* The hooks pass words on. A float travels in another register, and a structure may. */
template <typename Type>
constexpr bool is_words =
    std::is_integral_v<Type> || std::is_enum_v<Type> || std::is_pointer_v<Type>;

#ifdef HAS_NCCL
template <> constexpr bool is_words<ncclUniqueId> = sizeof(ncclUniqueId) == 16 * sizeof(uint64_t);
static_assert(offsetof(ncclConfig_t, blocking) == offsetof(nccl_config, blocking));
SAME(ncclSystemError, NCCL_STATUS_SYSTEM_ERROR)
SAME(ncclInvalidArgument, NCCL_STATUS_INVALID_ARGUMENT)
SAME(ncclInvalidUsage, NCCL_STATUS_INVALID_USAGE)
SAME(ncclRemoteError, NCCL_STATUS_REMOTE_ERROR)
SAME(ncclInProgress, NCCL_STATUS_IN_PROGRESS)
SAME(NCCL_SHRINK_ABORT, NCCL_SHRINK_ENDS_WORK)
#endif

template <typename Status, typename... Types> constexpr bool takes_words(Status (*)(Types...))
{
    return std::is_enum_v<Status> && sizeof...(Types) <= MAX_WORDS && (is_words<Types> && ...);
}

/* `choose` compiles only if the header has a function of exactly these parameters. */
template <typename... Types> struct with {
    template <typename Status> static constexpr auto choose(Status (*function)(Types...))
    {
        return function;
    }
};
template <> struct with<void> : with<> {
};

/* An output that is written through must be a pointer. */
template <int place, typename... Types>
constexpr bool is_pointer_at = std::is_pointer_v<std::tuple_element_t<place, std::tuple<Types...>>>;

constexpr bool suits(char role, bool is_pointer)
{
    bool is_number = role == 'n' || role == 'k' || role == 't';
    return role == '.' || is_number != is_pointer;
}

/* There is one role for each parameter, and only a pointer has the role of one. */
template <typename... Types, size_t size> constexpr bool has_roles(const char (&roles)[size])
{
    size_t place = 0;
    return size == sizeof...(Types) + 1 && (suits(roles[place++], std::is_pointer_v<Types>) && ...);
}

/* The static analyser would spend a minute on the paths through each instance of has_roles(). */
#if defined(HAS_CUFFT) && defined(HAS_CUDNN) && defined(HAS_CUBLAS) && defined(HAS_NCCL) && \
    !defined(__clang_analyzer__)
#define OPERANDS(symbol, roles, ...) static_assert(has_roles<__VA_ARGS__>(roles), #symbol);
#endif
#define ENTRY(file, name, suffix, class, effect, kind, failed, output, statuses, ...) \
    IF_##file(static_assert(takes_words(with<__VA_ARGS__>::choose(name##suffix)));    \
              static_assert(!(output) || is_pointer_at<(output), __VA_ARGS__>);)
#include "common/calls/libraries.def"

/* inject/loader/driver.h has these without the header. */
#ifdef HAS_NVML
static_assert(sizeof(nvmlMemory_t) == 24 && offsetof(nvmlMemory_t, free) == 8);
static_assert(sizeof(nvmlMemory_v2_t) == 40 && offsetof(nvmlMemory_v2_t, free) == 24);
static_assert(takes_words(with<nvmlDevice_t, nvmlMemory_t *>::choose(nvmlDeviceGetMemoryInfo)));
static_assert(
    takes_words(with<nvmlDevice_t, nvmlMemory_v2_t *>::choose(nvmlDeviceGetMemoryInfo_v2)));
static_assert(sizeof(nvmlProcessInfo_v1_t) == 16 && sizeof(nvmlProcessInfo_v2_t) == 24 &&
              offsetof(nvmlProcessInfo_v2_t, usedGpuMemory) == 8);
static_assert(takes_words(with<nvmlDevice_t, unsigned *, nvmlProcessInfo_v2_t *>::choose(
    nvmlDeviceGetComputeRunningProcesses_v3)));
#endif
