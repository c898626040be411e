/* Function names, the trimming of stacks, their owners, and the names of sites. */
#include "harness/plan/site_match.h"
#include "harness/symbols/site_name.h"
#include "harness/symbols/stack_text.h"
#include "harness/symbols/symbolizer.h"
#include "tests/unit/stacks.h"
#include "tests/unit/unit.h"

static const struct {
    const char *symbol, *name;
} names[] = {
    {"solver_init", "solver_init"},
    {"solver_init.isra.0.cold", "solver_init"},
    {"cudaMalloc@@libcudart.so.13", "cudaMalloc"},
    {"resize<std::pair<int, int> >", "resize"},
    {"_ZN3gpu6BufferIfE6resizeEm", "gpu::Buffer::resize"},
    {"_ZL10cudaMallocIfE9cudaErrorPPT_m.constprop.0", "cudaMalloc"},
    {"_ZN12_GLOBAL__N_14PoolD2Ev", "Pool::~Pool"},
    {"_ZNK3Foo4nameB5cxx11Ev", "Foo::name"},
    {"_ZZ4mainENKUliE_clEi", "main::{lambda#1}::operator()"},
    {"_ZZNK3Foo3barEvENKUlvE_clEv", "Foo::bar::{lambda#1}::operator()"},
    {"_ZN3FoolsIiEERS_T_", "Foo::operator<<"},
    {"_ZN3FoonwEm", "Foo::operator new"},
    {"_Z4makeIiEPKT_v", "make"},
    {"_Znot_mangled", "_Znot_mangled"},
};

START_TEST(names_functions)
{
    ck_assert_str_eq(function_name(names[_i].symbol), names[_i].name);
}
END_TEST

// clang-format off
static const struct {
    const char *frames, *entry, *site, *owner;
} stacks[] = {
    {"@libcudart.so.13 cudaMalloc@libcudart.so.13 cudaMalloc@cuda_runtime.h#9 f@a.cu#3 main@a.cu#8 @libc.so.6", "cudaMalloc", "f main", NULL},
    {"libcudart_static_1f@app cudaMalloc@app cudaMalloc@app cudaCheck@app main@app", "cudaMalloc", "cudaCheck main", NULL},
    {"__cudart609@app cudaMalloc@app cudaMalloc@app solve@app main@app", "cudaMalloc", "solve main", NULL},
    {"__cudart1329@app @libc.so.6 __cudart513@app cudaStreamCreate@app main@app", "cudaStreamCreate", "main", NULL},
    {"libcudart_static_1f@app @libc.so.6 libcudart_static_2e@app cudaFree@app main@app", "cudaFree", "main", NULL},
    {"cudaMalloc@libcudart.so.13 cudaMallocOrDie@app main@app", "cudaMalloc", "cudaMallocOrDie main", NULL},
    {"cudaOfMine@a.c#1 walk@a.c#2 walk@a.c#3 start_thread@libc.so.6 clone@libc.so.6", NULL, "cudaOfMine walk libc.so.6 $", NULL},
    {"@libcublas.so.13 @libcublas.so.13 cublasCreate_v2@libcublas.so.13 get@libtorch_cuda.so", NULL, "libcublas.so.13 cublasCreate_v2 get $", "cuBLAS"},
    {"inner@app cufftPlan1d@app main@a.c#1", NULL, "inner cufftPlan1d main", "cuFFT"},
    {"grab@a.c#1 cublasHelper@a.c#5 main@a.c#9", NULL, "grab cublasHelper main", NULL},
    {"cudaMalloc@libcudart.so.13 grab@app cublasHelper@app main@app", "cudaMalloc", "grab cublasHelper main", NULL},
    {"cudaMalloc@libcudart.so.13 c10::alloc_block@libc10_cuda.so", "cudaMalloc", "alloc_block $", "PyTorch"},
    {"cudaMalloc@libcudart.so.13 my_op@ext.so call@libtorch_cpu.so", "cudaMalloc", "my_op call $", NULL},
    {"rmm::mr::cuda_memory_resource::do_allocate@a.h#1 rmm::mr::pool_memory_resource::expand@b.h#1", NULL, "do_allocate expand $", "RMM"},
    {"rmm::mr::cuda_memory_resource::do_allocate@a.h#1 main@a.c#1", NULL, "do_allocate main", NULL},
};
// clang-format on

// clang-format off
static const struct {
    const char *frames, *pool;
    bool is_off_under_no_cache;
} pools[] = {
    {"_alloc@/p/tinygrad/runtime/ops_cuda.py#72 alloc@/p/tinygrad/device.py#260", "tinygrad", false},
    {"main@/p/tinygrad/examples/mine.py#3", NULL, false},
    {"allocator@/p/numba_cuda_mlir/numba_cuda/cudadrv/driver.py#872", "Numba", true},
    {"create_and_map@cumem_allocator.abi3.so my_malloc@cumem_allocator.abi3.so @libc10_cuda.so", "vLLM", false},
    {"create_and_map@cumem_allocator.abi3.so wake_up@/p/vllm/device_allocator/cumem.py#9", "vLLM", false},
    {"my_alloc@mine.so @libc10_cuda.so", "PyTorch", false},
    {"c10::cuda::CUDACachingAllocator::Native::NativeCachingAllocator::allocate@libc10_cuda.so", "PyTorch", true},
    {"c10::cuda::CUDACachingAllocator::Native::DeviceCachingAllocator::malloc@libc10_cuda.so", "PyTorch", false},
    {"@librmm.so rmm::_RMM_26_10::mr::detail::fixed_size_memory_resource_impl::blocks_from_upstream@librmm.so", "RMM", false},
    {"rmm::mr::cuda_memory_resource::do_allocate@app rmm::mr::binning_memory_resource::add_bin@app", "RMM", false},
    {"rmm::mr::cuda_memory_resource::do_allocate@app rmm::mr::binning_memory_resource::do_allocate@app", NULL, false},
    {"@libonnxruntime_providers_cuda.so @libonnxruntime.so.1", "ONNX Runtime", false},
    {"@custom_op.so @libonnxruntime_providers_cuda.so", NULL, false},
    {"ggml_cuda_device_malloc@libggml-cuda.so ggml_cuda_pool_leg::alloc@libggml-cuda.so", "ggml", false},
    {"ggml_cuda_pool_vmm::alloc@libggml-cuda.so", "ggml", false},
    {"ggml_cuda_device_malloc@libggml-cuda.so ggml_backend_cuda_buffer_type_alloc_buffer@libggml-cuda.so", NULL, false},
    {"faiss::gpu::StandardGpuResourcesImpl::allocMemory@libfaiss.so faiss::gpu::StackDeviceMemory::Stack::Stack@libfaiss.so", "FAISS", false},
    {"faiss::gpu::StandardGpuResourcesImpl::allocMemory@libfaiss.so main@app", NULL, false},
    {"@libtensorflow_framework.so.2 tsl::BFCAllocator::Extend@libtensorflow_framework.so.2", "TensorFlow", false},
    {"tensorflow::GPUcudaMallocAllocator::AllocateRaw@libtensorflow_framework.so.2", "TensorFlow", true},
    {"stream_executor::gpu::CudaExecutor::Allocate@xla_cuda_plugin.so tsl::BFCAllocator::Extend@xla_cuda_plugin.so", "XLA", false},
    {"stream_executor::gpu::CudaExecutor::Allocate@xla_cuda_plugin.so stream_executor::StreamExecutorAddressAllocator::Allocate@xla_cuda_plugin.so", "XLA", true},
    {"@xla_cuda_plugin.so @xla_cuda_plugin.so", "XLA", false},
};
// clang-format on

START_TEST(knows_a_pool_and_whether_it_is_off)
{
    struct stack stack = stack_of(pools[_i].frames);

    pools_attribute(&(struct plan){.no_cache = true}, CLASS_ALLOC, &stack);
    ck_assert_pstr_eq(stack.cache ? stack.cache->name : NULL, pools[_i].pool);
    ck_assert(stack.is_uncached == pools[_i].is_off_under_no_cache);
    pools_attribute(&(struct plan){0}, CLASS_ALLOC, &stack);
    ck_assert(!stack.is_uncached);
}
END_TEST

static const struct {
    const char *file, *library;
} modules[] = {
    {"libcudnn.so.9", "cuDNN"},
    {"libcudnn_engines_precompiled.so.9.14.0", "cuDNN"},
    {"libcudnn_engines_runtime_compiled.so.9", "cuDNN"},
    {"libcudnn_graph.so.9", "cuDNN"},
    {"libcudnn_cnn_infer-0a1b2c3d.so.8.9.7", "cuDNN"},
    {"libcublasLt.so.13.1.0.3", "cuBLAS"},
    {"libcublas-6c0d1e3f.so.11", "cuBLAS"},
    {"libcufftw.so.12", "cuFFT"},
    {"libcusolverMg.so.12", "cuSOLVER"},
    {"libcusparseLt.so.0", "cuSPARSE"},
    {"libcurand.so.10", "cuRAND"},
    {"libcufft_utils.so", NULL},
    {"libcudnn_helpers.so", NULL},
};

START_TEST(knows_a_library_by_its_file)
{
    ck_assert_pstr_eq(stack_of(format("@%s main@app", modules[_i].file)).library,
                      modules[_i].library);
}
END_TEST

START_TEST(reads_a_stack)
{
    struct stack stack = stack_of(stacks[_i].frames);
    text_list site = site_name(&stack, BY_FUNCTION);
    text_list lines = site_name(&stack, BY_LINE);

    ck_assert_pstr_eq(stack.entry, stacks[_i].entry);
    ck_assert_str_eq(join(&site, " "), stacks[_i].site);
    ck_assert_pstr_eq(stack.cache ? stack.cache->name : stack.library, stacks[_i].owner);
    ck_assert(site_matches(&site, &stack) && site_matches(&lines, &stack));
}
END_TEST

static const struct {
    const char *site;
    bool matches;
} sites[] = {
    {"grow", true},    {"Pool::grow,run", true}, {"a.c:3,run a.c:9,$", true},
    {"grow,$", false}, {"run", false},           {"grow,run,main", false},
    {"a.c:4", false},  {"Heap::grow", false},
};

START_TEST(matches_a_site)
{
    struct stack stack = stack_of("Pool::grow@src/a.c#3 run@src/a.c#9");
    text_list site = split(sites[_i].site, ',');

    ck_assert(site_matches(&site, &stack) == sites[_i].matches);
}
END_TEST

START_TEST(site_may_start_in_the_runtime)
{
    struct stack stack =
        stack_of("__cudart733@app __cudart609@app cudaMalloc@app cudaGrab@app main@app");
    text_list inner = split("__cudart609,cudaMalloc,cudaGrab,main", ',');
    text_list own = split("cudaGrab,main", ',');
    text_list other = split("cudaFree,cudaGrab,main", ',');

    ck_assert(site_matches(&inner, &stack) && stack_has_name(&stack, &inner));
    ck_assert(site_matches(&own, &stack) && stack_has_name(&stack, &own));
    ck_assert(!site_matches(&other, &stack) && !stack_has_name(&stack, &other));
}
END_TEST

START_TEST(inside_matches_whole_names)
{
    struct stack stack = stack_of("cudaMalloc@libcudart.so.13 gpu::Pool::grow@a.c#3");

    ck_assert(stack_is_inside(&stack, "cudaMalloc") && stack_is_inside(&stack, "Pool::*"));
    ck_assert(!stack_is_inside(&stack, "row") && !stack_is_inside(&stack, "Pool"));
}
END_TEST

START_TEST(kernels_that_the_runtime_loads_are_its_own)
{
    struct stack lazy = stack_of("@libcudart.so.13 cudaLaunchKernel@libcudart.so.13 main@a.c#1");
    struct stack stripped = stack_of("@app @app @libc.so.6");
    struct stack asked = stack_of("cudaLibraryLoadData@libcudart.so.13 main@a.c#1");
    struct stack direct = stack_of("main@a.c#1");

    ck_assert(stack_is_runtimes_own(&lazy, CALL_cuLibraryLoadData));
    ck_assert(stack_is_runtimes_own(&stripped, CALL_cuLibraryLoadData));
    ck_assert(!stack_is_runtimes_own(&asked, CALL_cuLibraryLoadData));
    ck_assert(!stack_is_runtimes_own(&direct, CALL_cuLibraryLoadData));
    ck_assert(!stack_is_runtimes_own(&lazy, CALL_cuMemAlloc_v2));
}
END_TEST

// clang-format off
static const struct {
    const char *frames, *text;
} shown[] = {
    {"alloc@libc10_cuda.so _PyEval_Vector@python3 conv@/x/site-packages/conv.py#5 call@/x/site-packages/module.py#9 step@train.py#7",
     "conv  conv.py:5 < step  train.py:7"},
    {"a@a.c#1 b@a.c#2 c@a.c#3 d@a.c#4 ffi_call@libffi.so.8 _PyEval_Vector@python3 serve@app.py#7",
     "a  a.c:1 < b  a.c:2 < c  a.c:3 < serve  app.py:7"},
    {"alloc@libc10_cuda.so torch::autograd::generated::ReluBackward0::apply@libtorch_cpu.so run@libtorch_cpu.so",
     "ReluBackward0::apply  libtorch_cpu.so"},
};
// clang-format on

START_TEST(shows_the_frames_that_tell_the_place)
{
    struct stack stack = stack_of(shown[_i].frames);
    ck_assert_str_eq(stack_text(&stack), shown[_i].text);
}
END_TEST

void add_tests(TCase *tests)
{
    ADD_TABLE_TEST(tests, shows_the_frames_that_tell_the_place, shown);
    ADD_TABLE_TEST(tests, names_functions, names);
    ADD_TABLE_TEST(tests, knows_a_library_by_its_file, modules);
    ADD_TABLE_TEST(tests, reads_a_stack, stacks);
    ADD_TABLE_TEST(tests, knows_a_pool_and_whether_it_is_off, pools);
    ADD_TABLE_TEST(tests, matches_a_site, sites);
    tcase_add_test(tests, site_may_start_in_the_runtime);
    tcase_add_test(tests, inside_matches_whole_names);
    tcase_add_test(tests, kernels_that_the_runtime_loads_are_its_own);
}
