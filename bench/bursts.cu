/*
 * Does short bursts of CUDA calls on request, and says how long each took.
 * Usage: bursts REQUESTS ANSWERS, two named pipes; contender.py has the protocol.
 */
#include <cuda_runtime.h>
#include <sched.h>

#include <atomic>
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <thread>
#include <vector>

#include "sampler.cuh"

using steady = std::chrono::steady_clock;

static const size_t BLOCK = 4096;
static const int THREADS = 8;
static const int BATCH = 64; /* between looks at the clock */

struct answer {
    uint64_t count;
    steady::duration time;
};

static cudaStream_t stream;
static std::vector<void *> held;
static cpu_set_t all_cores;

static void check(cudaError_t status)
{
    if (status != cudaSuccess) {
        fprintf(stderr, "bursts: %s\n", cudaGetErrorString(status));
        exit(1);
    }
}

__global__ void nothing()
{
}

static void plain_pair()
{
    void *block;

    check(cudaMalloc(&block, BLOCK));
    check(cudaFree(block));
}

static void ordered_pair()
{
    void *block;

    check(cudaMallocAsync(&block, BLOCK, stream));
    check(cudaFreeAsync(block, stream));
}

static void launch()
{
    nothing<<<1, 1, 0, stream>>>();
}

static uint64_t repeat_until(void (*work)(), steady::time_point end)
{
    uint64_t count = 0;

    do {
        for (int i = 0; i < BATCH; i++)
            work();
        count += BATCH;
    } while (steady::now() < end);
    return count;
}

/* The first batch warms the caches, and wakes a GPU that another process had. */
static answer burst(void (*work)(), uint64_t milliseconds)
{
    repeat_until(work, steady::now());

    timer_t timer = sampler_start();
    steady::time_point start = steady::now();
    uint64_t count = repeat_until(work, start + std::chrono::milliseconds(milliseconds));
    answer result = {count, steady::now() - start};

    sampler_stop(timer);
    return result;
}

static answer burst_on_stream(void (*work)(), uint64_t milliseconds)
{
    answer result = burst(work, milliseconds);

    check(cudaStreamSynchronize(stream));
    check(cudaGetLastError());
    return result;
}

static answer burst_in_threads(uint64_t milliseconds)
{
    std::vector<std::thread> threads(THREADS);
    std::atomic<int> ready{0};
    std::atomic<uint64_t> count{0};
    std::atomic<bool> go{false};
    steady::time_point start;

    for (std::thread &thread : threads)
        thread = std::thread([&] {
            sched_setaffinity(0, sizeof all_cores, &all_cores);
            plain_pair();
            for (ready++; !go;)
                std::this_thread::yield();

            timer_t timer = sampler_start();
            count += repeat_until(plain_pair, start + std::chrono::milliseconds(milliseconds));
            sampler_stop(timer);
        });
    while (ready < THREADS)
        std::this_thread::yield();
    start = steady::now();
    go = true;
    for (std::thread &thread : threads)
        thread.join();
    return {count, steady::now() - start};
}

static answer hold(uint64_t wanted)
{
    uint64_t count = wanted > held.size() ? wanted - held.size() : held.size() - wanted;
    steady::time_point start = steady::now();

    while (held.size() < wanted) {
        held.push_back(nullptr);
        check(cudaMalloc(&held.back(), BLOCK));
    }
    for (; held.size() > wanted; held.pop_back())
        check(cudaFree(held.back()));
    return {count, steady::now() - start};
}

static answer resident_bytes()
{
    FILE *status = fopen("/proc/self/status", "r");
    char line[256];
    uint64_t kib = 0;

    while (status && fgets(line, sizeof line, status))
        if (strncmp(line, "VmRSS:", 6) == 0)
            kib = strtoull(line + 6, nullptr, 10);
    if (status)
        fclose(status);
    return {kib * 1024, steady::duration::zero()};
}

static answer serve(const char *work, uint64_t number)
{
    if (strcmp(work, "plain") == 0)
        return burst(plain_pair, number);
    if (strcmp(work, "ordered") == 0)
        return burst_on_stream(ordered_pair, number);
    if (strcmp(work, "launch") == 0)
        return burst_on_stream(launch, number);
    if (strcmp(work, "threads") == 0)
        return burst_in_threads(number);
    if (strcmp(work, "hold") == 0)
        return hold(number);
    if (strcmp(work, "resident") == 0)
        return resident_bytes();
    if (strcmp(work, "sample") == 0) {
        sampler_set_period((long)number);
        return {};
    }
    if (strcmp(work, "save") == 0)
        return {sampler_save("samples"), steady::duration::zero()};
    fprintf(stderr, "bursts: no such work: %s\n", work);
    exit(2);
}

/* A pool that gave its memory back at each wait would spend its time taking it again. */
static void start_cuda()
{
    cudaMemPool_t pool;
    uint64_t keep = UINT64_MAX;

    check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    check(cudaDeviceGetDefaultMemPool(&pool, 0));
    check(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &keep));
}

/* Cores differ, so every contender takes the same. The driver's threads have started by now. */
static void keep_to_last_core()
{
    cpu_set_t one;
    int core = CPU_SETSIZE - 1;

    sched_getaffinity(0, sizeof all_cores, &all_cores);
    while (core && !CPU_ISSET(core, &all_cores))
        core--;
    CPU_ZERO(&one);
    CPU_SET(core, &one);
    sched_setaffinity(0, sizeof one, &one);
}

int main(int argc, char **argv)
{
    FILE *requests = argc == 3 ? fopen(argv[1], "r") : nullptr;
    FILE *answers = requests ? fopen(argv[2], "w") : nullptr;
    char line[64];

    if (!answers) {
        fprintf(stderr, "usage: bursts REQUESTS ANSWERS\n");
        return 2;
    }
    start_cuda();
    keep_to_last_core();
    while (fgets(line, sizeof line, requests) && strchr(line, ' ')) {
        char *space = strchr(line, ' ');

        *space = '\0';
        answer result = serve(line, strtoull(space + 1, nullptr, 10));
        fprintf(answers, "%llu %lld\n", (unsigned long long)result.count,
                (long long)std::chrono::nanoseconds(result.time).count());
        fflush(answers);
    }
    hold(0);
    check(cudaStreamDestroy(stream));
    return 0;
}
