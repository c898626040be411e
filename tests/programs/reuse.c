/*
 * A seeded churn of small and stream-ordered blocks, most of which land where others were. It
 * prints a digest of every status and of the free memory, and leaves its last blocks.
 */
#include "tests/programs/scenario.h"

enum {
    SLOTS = 24,
    STEPS = 6000,
};

static struct {
    void *address;
    bool is_ordered, is_live;
} slots[SLOTS];

static uint64_t state, digest;

static size_t below(size_t limit)
{
    state = state * UINT64_C(6364136223846793005) + 1442695040888963407;
    return (state >> 33) % limit;
}

static bool note(uint64_t value)
{
    digest = digest * 1000003 + value;
    return value == 0;
}

static cudaError_t allocate(void **address, bool is_ordered)
{
    static const size_t sizes[] = {512, 4096, 4096, 300 << 10, MIB};
    size_t size = sizes[below(COUNT_OF(sizes))];

    if (is_ordered && below(2))
        return cudaMallocAsync(address, size, NULL);
    if (is_ordered)
        return cudaMallocAsync(address, 12 * size, NULL);
    if (below(2))
        return cudaMalloc(address, size);
    return cudaMalloc(address, size / 2);
}

static void step(void)
{
    size_t slot = below(SLOTS);
    size_t free_bytes, total;

    if (slots[slot].is_live) {
        note(slots[slot].is_ordered ? cudaFreeAsync(slots[slot].address, NULL)
                                    : cudaFree(slots[slot].address));
        if (!slots[slot].is_ordered && !below(100))
            note(cudaFree(slots[slot].address));
        slots[slot].is_live = false;
    } else {
        slots[slot].is_ordered = below(2);
        slots[slot].is_live = note(allocate(&slots[slot].address, slots[slot].is_ordered));
    }
    cudaGetLastError();
    if (below(200))
        return;
    MUST(cudaDeviceSynchronize());
    MUST(cudaMemGetInfo(&free_bytes, &total));
    note(free_bytes);
}

int main(int argc, char **argv)
{
    size_t free_bytes, total;
    void *ballast;

    state = argc > 1 ? strtoull(argv[1], NULL, 10) : 0;
    MUST(cudaMemGetInfo(&free_bytes, &total));
    /* Leaves room for one step of a pool, and two pages. */
    MUST(cudaMalloc(&ballast, free_bytes / (2 * MIB) * (2 * MIB) - 36 * MIB));
    for (int i = 0; i < STEPS; i++)
        step();
    printf("digest %llu\n", (unsigned long long)digest);
    return 0;
}
