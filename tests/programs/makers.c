#include "tests/programs/makers.h"

#include <sys/mman.h>
#include <unistd.h>

enum {
    SIZE = 64 << 20,
    WIDTH = 1000, /* pitched to 1024 */
    SIDE = 4096,  /* of an array of SIZE bytes */
};

static const char ptx[] = ".version 7.0\n.target sm_75\n.address_size 64\n"
                          ".visible .entry nothing() { ret; }\n";
static const struct cudaChannelFormatDesc floats = {32, 0, 0, 0, cudaChannelFormatKindFloat};
static const CUDA_ARRAY_DESCRIPTOR plane = {SIDE, SIDE, CU_AD_FORMAT_FLOAT, 1};
static const CUDA_ARRAY3D_DESCRIPTOR volume = {SIDE, SIDE, 0, CU_AD_FORMAT_FLOAT, 1, 0};

static char ptx_path[64];
static CUmemoryPool pool;
static CUgraph graph;
static CUmemGenericAllocationHandle memory;

static void prepare_once(void)
{
    int file = memfd_create("ptx", 0);

    MUST(cudaSetDevice(0));
    MUST(write(file, ptx, strlen(ptx)) < 0);
    snprintf(ptx_path, sizeof ptx_path, "/proc/self/fd/%d", file);
    MUST(cuMemPoolCreate(&pool, &device_pool));
    MUST(cuGraphCreate(&graph, 0));
    MUST(cuMemCreate(&memory, SIZE, &device_memory, 0));
}

struct request makers_prepare(void)
{
    struct request request = {.size = SIZE};

    if (!pool)
        prepare_once();
    request.host = mmap(NULL, SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    MUST(cuMemAddressReserve(&request.range, SIZE, 0, 0, 0));
    MUST(cuMemAddressReserve(&request.mapped, SIZE, 0, 0, 0));
    MUST(cuMemMap(request.mapped, SIZE, 0, memory, 0));
    return request;
}

static int malloc_3d(struct request *r)
{
    struct cudaPitchedPtr out = {r->out.pointer, r->pitch, 0, 0};
    int status = (int)cudaMalloc3D(&out, (struct cudaExtent){WIDTH, r->size / 2048, 2});

    r->out.pointer = out.ptr;
    r->pitch = out.pitch;
    return status;
}

#define OUT ((void *)&r->out)
#define BITS (r->out.bits)
#define POINTER (r->out.pointer)
#define EXTENT ((struct cudaExtent){SIDE, SIDE, 0})

// clang-format off
#define MAKERS(X) \
    X(cuMemAlloc, cuMemAlloc(OUT, r->size), cuMemFree(BITS)) \
    X(cuMemAllocPitch, cuMemAllocPitch(OUT, &r->pitch, WIDTH, r->size / 1024, 4), cuMemFree(BITS)) \
    X(cuMemAllocManaged, cuMemAllocManaged(OUT, r->size, CU_MEM_ATTACH_GLOBAL), cuMemFree(BITS)) \
    X(cuMemAllocAsync, cuMemAllocAsync(OUT, r->size, NULL), cuMemFreeAsync(BITS, NULL)) \
    X(cuMemAllocFromPoolAsync, cuMemAllocFromPoolAsync(OUT, r->size, pool, NULL), cuMemFreeAsync(BITS, NULL)) \
    X(cuMemCreate, cuMemCreate(OUT, r->size, &device_memory, 0), cuMemRelease(BITS)) \
    X(cuArrayCreate, cuArrayCreate(OUT, &plane), cuArrayDestroy(POINTER)) \
    X(cuArray3DCreate, cuArray3DCreate(OUT, &volume), cuArrayDestroy(POINTER)) \
    X(cuMipmappedArrayCreate, cuMipmappedArrayCreate(OUT, &volume, 1), cuMipmappedArrayDestroy(POINTER)) \
    X(cuMemAllocHost, cuMemAllocHost(OUT, r->size), cuMemFreeHost(POINTER)) \
    X(cuMemHostAlloc, cuMemHostAlloc(OUT, r->size, 0), cuMemFreeHost(POINTER)) \
    X(cuMemHostRegister, cuMemHostRegister(r->host, r->size, 0), cuMemHostUnregister(r->host)) \
    X(cuMemAddressReserve, cuMemAddressReserve(OUT, r->size, 0, 0, 0), cuMemAddressFree(BITS, r->size)) \
    X(cuMemMap, cuMemMap(r->range, r->size, 0, memory, 0), cuMemUnmap(r->range, r->size)) \
    X(cuMemSetAccess, cuMemSetAccess(r->mapped, r->size, &read_write, 1), cuMemUnmap(r->mapped, r->size)) \
    X(cuStreamCreate, cuStreamCreate(OUT, 0), cuStreamDestroy(POINTER)) \
    X(cuStreamCreateWithPriority, cuStreamCreateWithPriority(OUT, 0, 0), cuStreamDestroy(POINTER)) \
    X(cuEventCreate, cuEventCreate(OUT, 0), cuEventDestroy(POINTER)) \
    X(cuMemPoolCreate, cuMemPoolCreate(OUT, &device_pool), cuMemPoolDestroy(POINTER)) \
    X(cuGraphCreate, cuGraphCreate(OUT, 0), cuGraphDestroy(POINTER)) \
    X(cuGraphClone, cuGraphClone(OUT, graph), cuGraphDestroy(POINTER)) \
    X(cuModuleLoad, cuModuleLoad(OUT, ptx_path), cuModuleUnload(POINTER)) \
    X(cuModuleLoadData, cuModuleLoadData(OUT, ptx), cuModuleUnload(POINTER)) \
    X(cuModuleLoadDataEx, cuModuleLoadDataEx(OUT, ptx, 0, NULL, NULL), cuModuleUnload(POINTER)) \
    X(cuModuleLoadFatBinary, cuModuleLoadFatBinary(OUT, ptx), cuModuleUnload(POINTER)) \
    X(cuLibraryLoadData, cuLibraryLoadData(OUT, ptx, NULL, NULL, 0, NULL, NULL, 0), cuLibraryUnload(POINTER)) \
    X(cuLibraryLoadFromFile, cuLibraryLoadFromFile(OUT, ptx_path, NULL, NULL, 0, NULL, NULL, 0), cuLibraryUnload(POINTER)) \
    X(cudaMalloc, cudaMalloc(OUT, r->size), cudaFree(POINTER)) \
    X(cudaMallocPitch, cudaMallocPitch(OUT, &r->pitch, WIDTH, r->size / 1024), cudaFree(POINTER)) \
    X(cudaMalloc3D, malloc_3d(r), cudaFree(POINTER)) \
    X(cudaMallocManaged, cudaMallocManaged(OUT, r->size, cudaMemAttachGlobal), cudaFree(POINTER)) \
    X(cudaMallocAsync, cudaMallocAsync(OUT, r->size, NULL), cudaFreeAsync(POINTER, NULL)) \
    X(cudaMallocFromPoolAsync, cudaMallocFromPoolAsync(OUT, r->size, pool, NULL), cudaFreeAsync(POINTER, NULL)) \
    X(cudaMallocArray, cudaMallocArray(OUT, &floats, SIDE, SIDE, 0), cudaFreeArray(POINTER)) \
    X(cudaMalloc3DArray, cudaMalloc3DArray(OUT, &floats, EXTENT, 0), cudaFreeArray(POINTER)) \
    X(cudaMallocMipmappedArray, cudaMallocMipmappedArray(OUT, &floats, EXTENT, 1, 0), cudaFreeMipmappedArray(POINTER)) \
    X(cudaMallocHost, cudaMallocHost(OUT, r->size), cudaFreeHost(POINTER)) \
    X(cudaHostAlloc, cudaHostAlloc(OUT, r->size, 0), cudaFreeHost(POINTER)) \
    X(cudaHostRegister, cudaHostRegister(r->host, r->size, 0), cudaHostUnregister(r->host)) \
    X(cudaStreamCreate, cudaStreamCreate(OUT), cudaStreamDestroy(POINTER)) \
    X(cudaStreamCreateWithFlags, cudaStreamCreateWithFlags(OUT, 1), cudaStreamDestroy(POINTER)) \
    X(cudaStreamCreateWithPriority, cudaStreamCreateWithPriority(OUT, 0, 0), cudaStreamDestroy(POINTER)) \
    X(cudaEventCreate, cudaEventCreate(OUT), cudaEventDestroy(POINTER)) \
    X(cudaEventCreateWithFlags, cudaEventCreateWithFlags(OUT, 2), cudaEventDestroy(POINTER)) \
    X(cudaMemPoolCreate, cudaMemPoolCreate(OUT, (const void *)&device_pool), cudaMemPoolDestroy(POINTER)) \
    X(cudaGraphCreate, cudaGraphCreate(OUT, 0), cudaGraphDestroy(POINTER)) \
    X(cudaGraphClone, cudaGraphClone(OUT, graph), cudaGraphDestroy(POINTER)) \
    X(cudaLibraryLoadData, cudaLibraryLoadData(OUT, ptx, NULL, NULL, 0, NULL, NULL, 0), cudaLibraryUnload(POINTER)) \
    X(cudaLibraryLoadFromFile, cudaLibraryLoadFromFile(OUT, ptx_path, NULL, NULL, 0, NULL, NULL, 0), cudaLibraryUnload(POINTER))
// clang-format on

#define DEFINE(name, make, release)              \
    static int make_##name(struct request *r)    \
    {                                            \
        return (int)(make);                      \
    }                                            \
    static int release_##name(struct request *r) \
    {                                            \
        return (int)(release);                   \
    }
MAKERS(DEFINE)

#define ROW(name, make, release) {#name, make_##name, release_##name},
const struct maker makers[] = {MAKERS(ROW)};
const size_t maker_count = COUNT_OF(makers);
