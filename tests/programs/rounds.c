/* Defects that only a sweep's later rounds find, and correct programs that look like them. */
#include <time.h>
#include <unistd.h>

#include "tests/programs/scenario.h"

/* Defines a scenario that is one expression. */
#define FORM(name, ...)     \
    static int name(void)   \
    {                       \
        return __VA_ARGS__; \
    }

static int complain(cudaError_t status)
{
    if (status)
        fprintf(stderr, "error: %s\n", cudaGetErrorString(status));
    cudaGetLastError();
    return status != cudaSuccess;
}

static cudaError_t upload(void **table, bool frees)
{
    static const int rows[256];
    cudaError_t status = cudaMalloc(table, sizeof rows); // line: table

    if (status)
        return status;
    status = cudaMemcpy(*table, rows, sizeof rows, cudaMemcpyHostToDevice);
    if (status && frees)
        cudaFree(*table);
    if (status)
        *table = NULL;
    return status;
}

static int use_table(bool frees)
{
    void *table = NULL;
    cudaError_t status = upload(&table, frees);

    cudaFree(table);
    return complain(status);
}

FORM(copy_leaks, use_table(false))
FORM(copy_frees, use_table(true))

// NOLINTNEXTLINE(misc-no-recursion): that is the defect
static int report_shortage(bool checks_query)
{
    char message[1 << 16];
    size_t room = 0;
    size_t total = 0;

    if (cudaMemGetInfo(&room, &total) == cudaErrorMemoryAllocation && checks_query)
        report_shortage(checks_query);
    snprintf(message, sizeof message, "out of memory, with %zu bytes free\n", room);
    fputs(message, stderr);
    return 1;
}

FORM(report_recurses, is_short_of_memory() && report_shortage(true))
FORM(report_ends, is_short_of_memory() && report_shortage(false))

/* Neither a single fault nor a persistent one fails the second half alone. */
static cudaError_t work_in_halves(bool frees)
{
    void *first;
    void *second;
    cudaError_t status = cudaMallocHost(&first, MIB); // line: half

    if (status)
        return status;
    status = cudaMallocHost(&second, MIB);
    if (!status)
        cudaFreeHost(second);
    if (!status || frees)
        cudaFreeHost(first);
    return status;
}

FORM(fallback_leaks, is_short_of_memory() && complain(work_in_halves(false)))
FORM(late_fallback_leaks, is_short_of_memory() && !sleep(5) && complain(work_in_halves(false)))

static int both_tries_leak(void)
{
    if (!work_in_halves(false))
        return 0;
    return complain(work_in_halves(false));
}

FORM(fallback_frees, is_short_of_memory() && complain(work_in_halves(true)))

static cudaError_t read_answer(int *answer)
{
    void *block;
    cudaError_t status = cudaMalloc(&block, sizeof *answer);

    if (status)
        return status;
    status = cudaMemset(block, 1, sizeof *answer);
    status = status ? status : cudaDeviceSynchronize();
    status = status ? status : cudaMemcpy(answer, block, sizeof *answer, cudaMemcpyDeviceToHost);
    cudaFree(block);
    return status;
}

static int ignores_copy(void)
{
    int answer = 0;
    cudaError_t status = read_answer(&answer);

    printf("answer %d\n", answer);
    return status == cudaErrorMemoryAllocation && complain(status);
}

/* A shortage is tried three times, and any other error `tries` times. */
static int retry_answer(unsigned long tries, bool aborts)
{
    int answer = 0;
    cudaError_t status = read_answer(&answer);

    for (unsigned long i = 1; status && i < (status == cudaErrorMemoryAllocation ? 3 : tries); i++)
        status = read_answer(&answer);
    if (status && status != cudaErrorMemoryAllocation && aborts)
        abort();
    if (!status)
        printf("answer %d\n", answer);
    return complain(status);
}

FORM(retries_for_ever, retry_answer(-1UL, false))
FORM(retries_a_little, retry_answer(3, false))
FORM(aborts_on_other_errors, retry_answer(1, true))

static bool take_and_give(size_t size)
{
    void *block;

    return !complain(cudaMalloc(&block, size)) && !complain(cudaFree(block));
}

/* The second step refuses to run if an earlier attempt has left it half done. */
static bool open_session(bool resets)
{
    static bool is_opening;

    if (!take_and_give(MIB) || is_opening)
        return false;
    is_opening = true;

    bool is_open = take_and_give(2 * MIB);
    is_opening = !is_open && !resets;
    return is_open;
}

static int retry_session(bool resets)
{
    for (int attempt = 0; attempt < 2; attempt++)
        if (open_session(resets))
            return 0;
    return 1;
}

FORM(retry_is_spoilt, retry_session(false))
FORM(retry_works, retry_session(true))

/* It keeps its first error, as a library's own runtime may, and makes no further call. */
static int admits_spoilt_retry(void)
{
    if (!is_short_of_memory())
        return 0;
    fputs("attempt 1: out of memory\nattempt 2: out of memory\n", stderr);
    return 1;
}

/* It keeps its first failure, as the CUDA runtime does when it loads a kernel. */
__attribute__((noinline)) static CUresult load_kernels(void)
{
    static const char code[] = ".version 7.0\n.target sm_75\n.address_size 64\n";
    static CUlibrary library;
    static CUresult status;

    if (!status)
        status = cuLibraryLoadData(&library, code, NULL, NULL, 0, NULL, NULL, 0);
    return status;
}

/* The names of the next two are those of the static runtime and of nvcc's code for a launch. */
__attribute__((noinline)) static CUresult libcudart_static_load(void)
{
    volatile CUresult status = load_kernels();

    return status;
}

/* NOLINTNEXTLINE(bugprone-reserved-identifier) */
__attribute__((noinline)) static CUresult __device_stub__fill(void)
{
    volatile CUresult status = libcudart_static_load();

    status = status ? status : libcudart_static_load();
    return status;
}

static int try_three_times(CUresult (*work)(void))
{
    if (complain(cudaFree(NULL)))
        return 1;
    for (int attempt = 1; attempt <= 3; attempt++) {
        if (!work())
            return 0;
        fprintf(stderr, "attempt %d: out of memory\n", attempt);
    }
    return 1;
}

FORM(retries_a_launch, try_three_times(__device_stub__fill))
FORM(retries_its_own_load, try_three_times(load_kernels))

static int only_gives_advice(void)
{
    if (!is_short_of_memory())
        return 0;
    fputs("error: out of memory\nTo avoid this error, try 16-bit weights.\n"
          "If it still fails, the scheduler starts attempt 2.\n",
          stderr);
    return 1;
}

/* It makes its fixture again after a failed test, and goes on with the next. */
static int rebuilds_its_fixture(void)
{
    bool has_fixture = false;
    int failed = 0;

    for (int test = 0; test < 2; test++) {
        if (!has_fixture && !take_and_give(MIB))
            return 1;
        if (test == 0)
            has_fixture = take_and_give(2 * MIB);
        else
            has_fixture = !is_short_of_memory();
        failed += !has_fixture;
    }
    return failed;
}

static int poll_event(bool checks)
{
    cudaEvent_t event;
    cudaError_t status = cudaEventCreate(&event);

    if (status)
        return complain(status);
    status = cudaEventRecord(event, NULL);
    for (bool waits = !status; waits;) {
        status = cudaEventQuery(event);
        waits = checks ? status == cudaErrorNotReady : status != cudaSuccess;
    }
    cudaEventDestroy(event);
    return complain(status);
}

FORM(polls_for_success, poll_event(false))
FORM(polls_until_an_answer, poll_event(true))

static int skips_a_job(void)
{
    int failed = 0;

    for (int job = 1; job <= 4; job++)
        if (!take_and_give(MIB))
            fprintf(stderr, "job %d failed; not retrying (%d so far)\n", job, ++failed);
    if (failed)
        fputs("error: some jobs failed, try again later\n", stderr);
    return failed;
}

/* It sets up afresh after a failure, so that it could serve again, and reports the failure. */
static int resets_and_gives_up(void)
{
    if (!take_and_give(MIB))
        return 1;
    if (!is_short_of_memory())
        return 0;
    cudaGetLastError();
    take_and_give(MIB);
    return complain(cudaErrorMemoryAllocation);
}

static int exits_as_degraded(void)
{
    int retries = 0;

    while (!take_and_give(MIB) && ++retries < 3)
        fputs("retrying\n", stderr);
    if (retries)
        fputs("warning: there were errors\n", stderr);
    return retries ? 2 : 0;
}

enum sizing {
    ASSUMES_IT_IS_ALONE,
    TAKES_WHAT_IS_FREE,
    NEEDS_THE_WHOLE_CARD,
};

static int size_cache(enum sizing sizing)
{
    size_t before;
    size_t after;
    size_t total;

    if (complain(cudaMemGetInfo(&before, &total)) || !take_and_give(MIB) ||
        complain(cudaMemGetInfo(&after, &total)))
        return 1;
    if (sizing == ASSUMES_IT_IS_ALONE && after > before + 64 * MIB)
        return fputs("error in memory profiling\n", stderr) >= 0;
    if (sizing == NEEDS_THE_WHOLE_CARD && (before < total / 10 * 9 || after < total / 10 * 9))
        return fputs("the card is in use\n", stderr) >= 0;
    printf("%zu blocks\n", after / (1024 * MIB) > 8 ? (size_t)8 : after / (1024 * MIB));
    return 0;
}

FORM(assumes_it_is_alone, size_cache(ASSUMES_IT_IS_ALONE))
FORM(takes_what_is_free, size_cache(TAKES_WHAT_IS_FREE))
FORM(needs_the_whole_card, size_cache(NEEDS_THE_WHOLE_CARD))

/* It takes the fall of the free memory for its own use, which wraps around if that has risen. */
static int measures_its_use(void)
{
    size_t before;
    size_t after;
    size_t total;

    return complain(cudaMemGetInfo(&before, &total)) || complain(cudaMemGetInfo(&after, &total)) ||
           !take_and_give(before - after + MIB);
}

static int guards_its_plan(void)
{
    size_t room;
    size_t total;

    if (complain(cudaMemGetInfo(&room, &total)))
        return 1;

    size_t wanted = room / 20 * 17;
    if (complain(cudaMemGetInfo(&room, &total)))
        return 1;
    if (wanted > room / 25 * 21 + room / 100 + MIB)
        return fputs("too little memory is free\n", stderr) >= 0;
    return !take_and_give(wanted);
}

static int works_slowly_on_the_cpu(void)
{
    int count = 0;

    if (cudaGetDeviceCount(&count) == cudaSuccess)
        return !take_and_give(MIB);
    while (clock() < 60 * CLOCKS_PER_SEC)
        for (volatile int i = 0; i < 1 << 20; i++)
            continue;
    return 0;
}

/* It asks for a GPU before each item, and has enough items to outlast any timeout without one. */
static int asks_before_each_item(void)
{
    int count = 0;

    while (clock() < 60 * CLOCKS_PER_SEC) {
        if (cudaGetDeviceCount(&count) == cudaSuccess)
            return !take_and_give(MIB);
        for (volatile int i = 0; i < 1 << 12; i++)
            continue;
    }
    return 0;
}

static int wait_for_a_gpu(bool complains)
{
    int count = 0;

    while (cudaGetDeviceCount(&count) != cudaSuccess) // line: spin
        if (complains)
            printf("no GPU yet, %d so far\r", count);
    return !take_and_give(MIB);
}

FORM(spins_for_a_gpu, wait_for_a_gpu(false))
FORM(spins_and_complains, wait_for_a_gpu(true))

SCENARIOS(SCENARIO(copy_leaks), SCENARIO(copy_frees), SCENARIO(report_recurses),
          SCENARIO(report_ends), SCENARIO(fallback_leaks), SCENARIO(late_fallback_leaks),
          SCENARIO(fallback_frees), SCENARIO(both_tries_leak), SCENARIO(ignores_copy),
          SCENARIO(retries_for_ever), SCENARIO(retries_a_little), SCENARIO(aborts_on_other_errors),
          SCENARIO(retry_is_spoilt), SCENARIO(retry_works), SCENARIO(admits_spoilt_retry),
          SCENARIO(skips_a_job), SCENARIO(only_gives_advice), SCENARIO(rebuilds_its_fixture),
          SCENARIO(polls_for_success), SCENARIO(polls_until_an_answer), SCENARIO(measures_its_use),
          SCENARIO(guards_its_plan), SCENARIO(resets_and_gives_up), SCENARIO(exits_as_degraded),
          SCENARIO(assumes_it_is_alone), SCENARIO(takes_what_is_free),
          SCENARIO(needs_the_whole_card), SCENARIO(works_slowly_on_the_cpu),
          SCENARIO(asks_before_each_item), SCENARIO(spins_for_a_gpu), SCENARIO(spins_and_complains),
          SCENARIO(retries_a_launch), SCENARIO(retries_its_own_load))
