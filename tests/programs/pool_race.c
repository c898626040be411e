/* Again and again, two threads want a pool's idle reserve, which has room for one of them. */
#include <pthread.h>
#include <sched.h>

#include "tests/programs/scenario.h"

enum {
    ROUNDS = 3000
};

static pthread_barrier_t barrier;
static _Atomic int arrivals, winners;
static int rounds_with[3]; /* that many winners */

/* Leaves freed blocks at several addresses, for the two to land on. */
static void stir(void)
{
    static void *small;
    void *large;

    if (small)
        MUST(cudaFreeAsync(small, NULL));
    MUST(cudaMallocAsync(&large, 20 * MIB, NULL));
    MUST(cudaMallocAsync(&small, MIB, NULL));
    MUST(cudaFreeAsync(large, NULL));
    MUST(cudaMallocAsync(&large, 22 * MIB, NULL));
    MUST(cudaFreeAsync(large, NULL));
}

static void *compete(void *leads)
{
    MUST(cudaFree(NULL));
    for (int round = 1; round <= ROUNDS; round++) {
        void *block;

        if (leads)
            stir();
        pthread_barrier_wait(&barrier);
        arrivals++;
        for (int spins = 0; arrivals < 2 * round; spins++)
            if (spins > 20000)
                sched_yield();

        bool has_won = cudaMallocAsync(&block, 20 * MIB, NULL) == cudaSuccess;
        cudaGetLastError();
        winners += has_won;
        pthread_barrier_wait(&barrier);
        if (has_won)
            MUST(cudaFreeAsync(block, NULL));
        pthread_barrier_wait(&barrier);
        if (leads) {
            rounds_with[winners]++;
            winners = 0;
            MUST(cudaDeviceSynchronize());
        }
    }
    return NULL;
}

int main(void)
{
    void *anchor, *ballast;
    size_t free_bytes, total;
    pthread_t other;

    MUST(cudaMallocAsync(&anchor, MIB, NULL));
    MUST(cudaMemGetInfo(&free_bytes, &total));
    MUST(cudaMalloc(&ballast, free_bytes / (2 * MIB) * (2 * MIB) - 10 * MIB));
    pthread_barrier_init(&barrier, NULL, 2);
    MUST(pthread_create(&other, NULL, compete, NULL));
    compete(&other);
    pthread_join(other, NULL);
    printf("none %d, one %d, both %d\n", rounds_with[0], rounds_with[1], rounds_with[2]);
    return 0;
}
