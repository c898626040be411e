#include "sim/libraries/fft_memory.h"

#include <stdatomic.h>

enum {
    LARGEST_RADIX = 127,
    SHARED_TABLE = 6967984, /* this and the next are made once, and kept for every plan */
    SHARED_BLUESTEIN_TABLE = 4335936,
};

static bool is_smooth(size_t length, size_t largest_factor)
{
    for (size_t factor = 2; factor <= largest_factor; factor++)
        while (length % factor == 0)
            length /= factor;
    return length == 1;
}

cufftResult fft_measure(struct shape *shape, int rank, const long long *sides, long long batch,
                        bool is_double)
{
    *shape = (struct shape){.element = is_double ? 16 : 8, .transforms = (size_t)batch};
    if (rank < 1 || rank > 3 || batch < 1 || !sides)
        return CUFFT_INVALID_SIZE;
    for (int i = 0; i < rank; i++) {
        if (sides[i] < 1 || sides[i] > INT32_MAX)
            return CUFFT_INVALID_SIZE;
        if (shape->awkward || is_smooth((size_t)sides[i], LARGEST_RADIX)) {
            shape->transforms *= (size_t)sides[i];
            continue;
        }
        for (shape->awkward = 2 * (size_t)sides[i] - 1; !is_smooth(shape->awkward, 5);)
            shape->awkward++;
    }
    return CUFFT_SUCCESS;
}

size_t fft_area_bytes(const struct shape *shape)
{
    return shape->awkward ? 2 * shape->awkward * shape->element * shape->transforms + 1536 : 0;
}

static bool share(_Atomic CUdeviceptr *table, size_t bytes)
{
    CUdeviceptr block;

    if (*table)
        return true;
    if (cuMemAlloc(&block, bytes) != CUDA_SUCCESS)
        return false;
    if (!atomic_compare_exchange_strong(table, &(CUdeviceptr){0}, block))
        cuMemFree(block);
    return true;
}

/* Which status a failure gives depends only on how far the planning got. */
static cufftResult allocate(struct handle *plan, const struct shape *shape, struct handle *scratch)
{
    static _Atomic CUdeviceptr table, bluestein_table;
    size_t chirp = shape->awkward * shape->element;

    for (int attempt = 0; !shape->awkward && attempt < 2; attempt++)
        if (share(&table, SHARED_TABLE))
            return CUFFT_SUCCESS;
    if (!shape->awkward)
        return CUFFT_INTERNAL_ERROR;
    for (int i = 0; i < 2; i++)
        if (!handle_allocate(plan, chirp))
            return CUFFT_ALLOC_FAILED;
    if (!share(&table, SHARED_TABLE))
        return CUFFT_INTERNAL_ERROR;
    for (int i = 0; i < 2; i++)
        if (!handle_allocate(scratch, 2 * chirp))
            return CUFFT_ALLOC_FAILED;
    return share(&bluestein_table, SHARED_BLUESTEIN_TABLE) && handle_allocate(scratch, 2 * chirp)
               ? CUFFT_SUCCESS
               : CUFFT_INTERNAL_ERROR;
}

cufftResult fft_allocate(struct handle *plan, const struct shape *shape, bool with_area)
{
    struct handle scratch = {0};
    cufftResult status = allocate(plan, shape, &scratch);

    handle_free_blocks(&scratch);
    if (status == CUFFT_SUCCESS && with_area && shape->awkward &&
        !handle_allocate(plan, fft_area_bytes(shape)))
        return CUFFT_INTERNAL_ERROR;
    return status;
}
