/* Grows a buffer by several chunks at once. If that fails half-way, it undoes them and asks for
 * less. */
#include <cuda.h>

#include "squares.cuh"

enum form {
    CORRECT,
    LEAK,       /* the undoing unmaps the chunks, but keeps their memory */
    HALF_GROWN, /* counts the whole growth, though only a part is there */
};

static const size_t CHUNK = 4 * MIB;
static const int MOST_CHUNKS = 8;

struct buffer {
    CUdeviceptr base;
    CUmemGenericAllocationHandle chunks[MOST_CHUNKS];
    int count;
};

static enum form form;

static CUresult add_chunk(struct buffer *buffer)
{
    CUmemAccessDesc access = {{CU_MEM_LOCATION_TYPE_DEVICE, 0}, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
    CUmemGenericAllocationHandle *chunk = &buffer->chunks[buffer->count];
    CUdeviceptr end = buffer->base + buffer->count * CHUNK;
    CUmemAllocationProp where = {};

    where.type = CU_MEM_ALLOCATION_TYPE_PINNED;
    where.location = access.location;

    CUresult status = cuMemCreate(chunk, CHUNK, &where, 0); // reported: leak
    if (status != CUDA_SUCCESS)
        return status;
    status = cuMemMap(end, CHUNK, 0, *chunk, 0);
    if (status == CUDA_SUCCESS && (status = cuMemSetAccess(end, CHUNK, &access, 1)) != CUDA_SUCCESS)
        cuMemUnmap(end, CHUNK);
    if (status == CUDA_SUCCESS)
        buffer->count++;
    else
        cuMemRelease(*chunk);
    return status;
}

static void shrink(struct buffer *buffer, int count, bool releases)
{
    while (buffer->count > count) {
        buffer->count--;
        cuMemUnmap(buffer->base + buffer->count * CHUNK, CHUNK);
        if (releases)
            cuMemRelease(buffer->chunks[buffer->count]);
    }
}

static CUresult grow(struct buffer *buffer, int count)
{
    int before = buffer->count;
    CUresult status = CUDA_SUCCESS;

    while (status == CUDA_SUCCESS && buffer->count < count)
        status = add_chunk(buffer);
    if (status != CUDA_SUCCESS && form == HALF_GROWN)
        return CUDA_SUCCESS;
    if (status != CUDA_SUCCESS)
        shrink(buffer, before, form != LEAK);
    return status;
}

int main(int argc, char **argv)
{
    struct buffer buffer = {};
    int count = MOST_CHUNKS;
    CUresult status;

    form = (enum form)choose_form(argc, argv, "correct leak half-grown");
    if (!succeeded(cudaSetDevice(0)) ||
        !succeeded((cudaError_t)cuMemAddressReserve(&buffer.base, MOST_CHUNKS * CHUNK, 0, 0, 0)))
        return 1;
    while ((status = grow(&buffer, count)) == CUDA_ERROR_OUT_OF_MEMORY && count > 1)
        count /= 2;
    for (int i = 0; status == CUDA_SUCCESS && i < count; i++)
        status = cuMemsetD8(buffer.base + i * CHUNK, 0, CHUNK); // reported: half-grown

    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    bool ok = succeeded((cudaError_t)status) && compute_squares((uint32_t *)buffer.base);
    shrink(&buffer, 0, true);
    cuMemAddressFree(buffer.base, MOST_CHUNKS * CHUNK);
    return finish(ok);
}
