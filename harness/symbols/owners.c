#include "harness/symbols/owners.h"

#include <fnmatch.h>

#include "harness/util/escape.h"

/*
 * A wheel adds a hash to the name of a library that it carries. The globs put no plain * in front
 * of this pattern, because the C library's fnmatch() gets that wrong.
 */
#define RENAMED "?(-+([0-9a-f])).so*"

/*
 * `module` and `function` are globs. A library that is linked statically is only known by its
 * functions. Those are spelled out, because programs name their own helpers after the libraries
 * too.
 */
static const struct {
    const char *name, *module, *function;
} libraries[] = {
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

static const char pytorch_advice[] =
    "torch.cuda.memory_allocated() and memory_summary() show what tensors still hold";

static const struct cache pytorch = {
    .name = "PyTorch",
    .advice = pytorch_advice,
    .has_switch = true,
    .pool_function = "*DeviceCachingAllocator::*",
    .tensor_caller = "*/libc10_cuda.so",
};
/* An allocator that is plugged in beneath PyTorch's cache only gets calls from that cache. */
static const struct cache beneath_pytorch = {
    .name = "PyTorch",
    .advice = pytorch_advice,
};
static const struct cache vllm = {
    .name = "vLLM",
    .advice = "CuMemAllocator.get_instance().get_current_usage() shows what is in its pools",
};
static const struct cache cupy = {
    .name = "CuPy",
    .advice = "cupy.get_default_memory_pool().used_bytes() shows what arrays still hold",
    .has_switch = true,
    .pool_function = "*SingleDeviceMemoryPool*",
    .tensor_function = "@(*SingleDeviceMemoryPool*|*MemoryAsyncPool*)",
};
/* JAX 0.10.1 and 0.10.2 ignore the switch, and take their arena from the BFC allocator anyway. */
static const struct cache xla = {
    .name = "XLA",
    .advice = "jax.live_arrays() shows what arrays still hold",
    .has_switch = true,
    .pool_function = "*BFCAllocator::*",
    .direct_function = "stream_executor::*",
};
static const struct cache tensorflow = {
    .name = "TensorFlow",
    .advice = "tf.config.experimental.get_memory_info() shows what tensors still hold",
    .has_switch = true,
    .pool_function = "*BFCAllocator::*",
    .direct_function = "*GPUcudaMallocAllocator::*",
};
static const struct cache numba = {
    .name = "Numba",
    .advice = "the context's memory_manager.deallocations holds the frees it defers",
    .has_switch = true,
};
static const struct cache tinygrad = {
    .name = "tinygrad",
    .advice = "GlobalCounters.mem_used shows what buffers still hold",
};
static const struct cache rmm = {
    .name = "RMM",
    .advice = "a tracking_resource_adaptor around the pool shows what is still allocated",
};
const struct cache cub_cache = {
    .name = "CUB",
    .advice = "the CachingDeviceAllocator's cached_bytes shows what is live and what is free",
};
static const struct cache onnx_runtime = {
    .name = "ONNX Runtime",
    .advice = "its arena grows as needed, and is given back when the session is released",
};
static const struct cache ggml = {
    .name = "ggml",
    .advice = "its pool of scratch memory is given back by ggml_backend_free()",
};
static const struct cache faiss = {
    .name = "FAISS",
    .advice = "StandardGpuResources::getMemoryInfo() shows what is still allocated",
};

/*
 * A framework is recognised by the module that calls CUDA, so that an extension which allocates
 * for itself is still judged. A pool that serves only some of its library's requests, or that is
 * compiled into the program, is recognised by a function or a module anywhere on the stack. One
 * that calls the driver from Python, through whichever binding, is recognised by its source file.
 */
static const struct {
    const struct cache *cache;
    const char *caller, *function, *module, *script;
} pools[] = {
    {&pytorch, .caller = "*/libc10_cuda.so"},
    {&pytorch, .caller = "*/libtorch_*.so"},
    {&vllm, .caller = "*/cumem_allocator.*so"},
    {&beneath_pytorch, .module = "*/libc10_cuda.so"},
    {&cupy, .caller = "*/cupy_backends/*"},
    {&cupy, .caller = "*/cupy/*"},
    {&xla, .caller = "*/xla_cuda_plugin.so"},
    {&xla, .caller = "*/jaxlib/*"},
    {&xla, .caller = "*/jax_cuda*_plugin/*"},
    {&tensorflow, .caller = "*/libtensorflow*.so*"},
    {&tensorflow, .caller = "*/_pywrap_tensorflow_internal.so"},
    {&onnx_runtime, .caller = "*/libonnxruntime_providers_@(cuda|tensorrt).so"},
    {&onnx_runtime, .function = "onnxruntime::BFCArena::*"},
    {&rmm, .function = "rmm::*pool_memory_resource*::*"},
    {&rmm, .function = "rmm::*arena*::*"},
    {&rmm, .function = "rmm::*fixed_size_memory_resource*::*"},
    {&rmm, .function = "rmm::*stream_ordered_memory_resource::*"},
    /* A request that is too large for every bin passes through, and is the program's own. */
    {&rmm, .function = "rmm::*binning_memory_resource*::add_bin"},
    {&rmm, .function = "rmm::*binning_memory_resource*::binning_memory_resource*"},
    {&cub_cache, .function = "cub::*CachingDeviceAllocator::*"},
    {&ggml, .function = "ggml_cuda_pool*"},
    {&faiss, .function = "faiss::gpu::StackDeviceMemory::*"},
    {&numba, .script = "*/numba/cuda/cudadrv/*"},
    {&numba, .script = "*/numba_cuda_mlir/numba_cuda/cudadrv/*"},
    {&tinygrad, .script = "*/tinygrad/runtime/*"},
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

const struct cache *find_cache(const frame_list *frames, const frame_list *python)
{
    FOR_EACH (frame, *frames)
        for (size_t i = 0; i < COUNT_OF(pools); i++)
            if ((frame == frames->items && matches(pools[i].caller, frame->module)) ||
                matches(pools[i].function, frame->function) ||
                matches(pools[i].module, frame->module))
                return pools[i].cache;
    for (size_t i = 0; python->count && i < COUNT_OF(pools); i++)
        if (matches(pools[i].script, python->items[0].file))
            return pools[i].cache;
    return NULL;
}

const struct cache *cache_named(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(pools); i++)
        if (same(pools[i].cache->name, name))
            return pools[i].cache;

    struct cache *own = NEW(struct cache);
    *own = (struct cache){.name = valid_utf8(name), .advice = "its blocks are listed as tensors"};
    return own;
}

static bool has_function(const frame_list *frames, const char *glob)
{
    FOR_EACH (frame, *frames)
        if (matches(glob, frame->function))
            return true;
    return false;
}

bool cache_serves_tensors(const struct cache *cache, const frame_list *frames)
{
    return (frames->count && matches(cache->tensor_caller, frames->items[0].module)) ||
           has_function(frames, cache->tensor_function);
}

bool cache_was_bypassed(const struct cache *cache, const frame_list *frames)
{
    return cache->has_switch && !has_function(frames, cache->pool_function) &&
           (!cache->direct_function || has_function(frames, cache->direct_function));
}
