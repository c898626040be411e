#include "harness/symbols/owners.h"

#include <fnmatch.h>

/*
 * Globs. A library that is linked statically is only known by its functions. They are spelled out,
 * because programs name their own helpers after the libraries too.
 */
struct library {
    const char *name, *module, *function;
};

/* A wheel adds a hash to the name of a library that it carries. The C library's fnmatch() gets
 * a plain * in front of this wrong. */
#define RENAMED "?(-+([0-9a-f])).so*"

static const struct library libraries[] = {
    {"cuBLAS", "*/libcublas?(Lt|Mp)" RENAMED, "cublas@(Create_v2|LtCreate|XtCreate)"},
    {"cuFFT", "*/libcufft?(w|Mp)" RENAMED, "cufft?(Xt)?(Make)Plan@([123]d|Many|Many64)"},
    {"cuDNN", "*/libcudnn?(_@(adv|cnn|engines|graph|heuristic|ops)*([a-z_]))" RENAMED,
     "cudnnCreate"},
    {"cuSOLVER", "*/libcusolver?(Mg|Mp)" RENAMED, "cusolver@(Dn|Sp|Rf)Create"},
    {"cuSPARSE", "*/libcusparse?(Lt)" RENAMED, "cusparseCreate"},
    {"cuRAND", "*/libcurand" RENAMED, "curandGenerate?(Seeds|Uniform|Normal)?(Double)"},
    {"cuTENSOR", "*/libcutensor*.so*", "cutensorCreate"},
    {"NCCL", "*/libnccl*.so*", "ncclCommInit@(All|Rank|RankConfig)"},
    {"NPP", "*/libnpp*.so*", NULL},
    {"nvJPEG", "*/libnvjpeg*.so*", NULL},
    {"cuFile", "*/libcufile*.so*", NULL},
    {"NVSHMEM", "*/libnvshmem*.so*", NULL},
    {"TensorRT", "*/libnvinfer*.so*", NULL},
    {"CUPTI", "*/libcupti*.so*", NULL},
};

static const struct cache pytorch = {
    "PyTorch", "torch.cuda.memory_allocated() and memory_summary() show what tensors still hold",
    true};
static const struct cache cupy = {
    "CuPy", "cupy.get_default_memory_pool().used_bytes() shows what arrays still hold", true};
static const struct cache xla = {"XLA", "jax.live_arrays() shows what arrays still hold", true};
static const struct cache numba = {
    "Numba", "numba.cuda.current_context().memory_manager.deallocations holds the frees it defers",
    true};
static const struct cache rmm = {
    "RMM", "a tracking_resource_adaptor around the pool shows what is still allocated", false};
static const struct cache cub = {
    "CUB", "the CachingDeviceAllocator's cached_bytes shows what is live and what is free", false};

/*
 * A framework is recognised by the module that calls CUDA, so that an extension which allocates
 * for itself is still judged. A header-only pool is recognised by a function anywhere on the stack.
 */
static const struct {
    const struct cache *cache;
    const char *caller, *function;
} pools[] = {
    {&pytorch, "*/libc10_cuda.so", NULL},
    {&pytorch, "*/libtorch_*.so", NULL},
    {&cupy, "*/cupy_backends/*", NULL},
    {&cupy, "*/cupy/*", NULL},
    {&xla, "*/xla_cuda_plugin.so", NULL},
    {&xla, "*/jaxlib/*", NULL},
    {&xla, "*/jax_cuda*_plugin/*", NULL},
    {&xla, "*/libtensorflow_*.so*", NULL},
    {&rmm, NULL, "rmm::*pool_memory_resource*::*"},
    {&rmm, NULL, "rmm::*arena*::*"},
    {&cub, NULL, "cub::*CachingDeviceAllocator::*"},
};

static bool matches(const char *glob, const char *text)
{
    return glob && text && fnmatch(glob, text, FNM_EXTMATCH) == 0;
}

/* NVIDIA ships no line information, so a frame that has some is the program's, as in a callback. */
const char *find_library(const frame_list *frames)
{
    FOR_EACH (frame, *frames) {
        if (frame->file || !same(frame->module, frames->items[0].module))
            break;
        for (size_t i = 0; i < COUNT_OF(libraries); i++)
            if (matches(libraries[i].module, frame->module) ||
                (frame != frames->items && matches(libraries[i].function, frame->function)))
                return libraries[i].name;
    }
    return NULL;
}

const struct cache *find_cache(const frame_list *frames)
{
    FOR_EACH (frame, *frames)
        for (size_t i = 0; i < COUNT_OF(pools); i++)
            if ((frame == frames->items && matches(pools[i].caller, frame->module)) ||
                matches(pools[i].function, frame->function))
                return pools[i].cache;
    return NULL;
}

/* Numba calls the driver from Python, through whichever binding is installed. */
const struct cache *find_python_cache(const frame_list *python)
{
    return python->count && matches("*/numba/cuda/cudadrv/*", python->items[0].file) ? &numba
                                                                                     : NULL;
}
