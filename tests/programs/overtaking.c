/*
 * Races between streams, their fixes, and correct programs that must not be called races. They use
 * only copies and sets, so they show on the simulated device. Most pass unless a stream is held.
 *
 * In a race, "line: NAME" marks the work that is overtaken, and "line: NAME_by" what overtakes it.
 */
#include <stdatomic.h>
#include <time.h>
#include <unistd.h>

#include "tests/programs/scenario.h"

enum {
    SIZE = 4096,
    RIGHT = 1,
    WRONG = 2,
    HOST_WORK_US = 20000, /* On a shared card, a step may wait milliseconds for its turn. */
    TIME_LIMIT_MS = 20,
    STUCK_CALLS = 8, /* A wait in vain for each would use up even the longer hold. */
};

static cudaStream_t first, second, third;
static cudaEvent_t event;
static char *source, *target, *pinned;

static void set_up(unsigned flags)
{
    MUST(cudaStreamCreateWithFlags(&first, flags));
    MUST(cudaStreamCreateWithFlags(&second, flags));
    MUST(cudaEventCreate(&event));
    MUST(cudaMalloc((void **)&source, SIZE));
    MUST(cudaMalloc((void **)&target, SIZE));
    MUST(cudaMallocHost((void **)&pinned, SIZE));
    memset(pinned, 0, SIZE);
    MUST(cudaMemset(source, 0, SIZE));
    MUST(cudaMemset(target, 0, SIZE));
    MUST(cudaDeviceSynchronize());
}

static void order(cudaStream_t earlier, cudaStream_t later)
{
    MUST(cudaEventRecord(event, earlier));
    MUST(cudaStreamWaitEvent(later, event, 0));
}

static char last_byte(const char *block)
{
    char value;

    MUST(cudaDeviceSynchronize());
    MUST(cudaMemcpy(&value, block + SIZE - 1, 1, cudaMemcpyDeviceToHost));
    return value;
}

static int finish(int result)
{
    MUST(cudaDeviceSynchronize());
    MUST(cudaFreeHost(pinned));
    MUST(cudaFree(target));
    MUST(cudaFree(source));
    MUST(cudaEventDestroy(event));
    MUST(cudaStreamDestroy(second));
    MUST(cudaStreamDestroy(first));
    if (result == RIGHT)
        puts("result verified");
    else
        fprintf(stderr, "error: the result is %d, not %d\n", result, RIGHT);
    return result != RIGHT;
}

static int hand_over(bool waits)
{
    const enum cudaMemcpyKind across = cudaMemcpyDeviceToDevice;

    set_up(cudaStreamNonBlocking);
    MUST(cudaMemsetAsync(source, RIGHT, SIZE, first)); // line: missing_wait
    usleep(HOST_WORK_US);
    if (waits)
        order(first, second);
    MUST(cudaMemcpyAsync(target, source, SIZE, across, second)); // line: missing_wait_by
    return finish(last_byte(target));
}

static int upload(bool waits)
{
    const enum cudaMemcpyKind up = cudaMemcpyHostToDevice;

    set_up(cudaStreamNonBlocking);
    memset(pinned, RIGHT, SIZE);
    MUST(cudaMemcpyAsync(target, pinned, SIZE, up, first)); // line: staging_reuse
    usleep(HOST_WORK_US);
    if (waits)
        MUST(cudaStreamSynchronize(first));
    memset(pinned, WRONG, SIZE); // line: staging_reuse_by
    return finish(last_byte(target));
}

static int download(bool waits)
{
    set_up(cudaStreamNonBlocking);
    MUST(cudaMemset(source, RIGHT, SIZE));
    MUST(cudaDeviceSynchronize());
    MUST(cudaMemcpyAsync(pinned, source, SIZE, cudaMemcpyDeviceToHost, first)); // line: early_read
    usleep(HOST_WORK_US);
    if (waits)
        MUST(cudaStreamSynchronize(first));
    return finish(pinned[SIZE - 1]); // line: early_read_by
}

static int lend_block(bool waits)
{
    void *lent, *next;

    set_up(cudaStreamNonBlocking);
    MUST(cudaMallocAsync(&lent, SIZE, first));
    MUST(cudaMemsetAsync(lent, RIGHT, SIZE, first));
    MUST(cudaStreamSynchronize(first));
    MUST(cudaMemcpyAsync(target, lent, SIZE, cudaMemcpyDeviceToDevice, second)); // line: early_free
    usleep(HOST_WORK_US);
    if (waits)
        order(second, first);
    MUST(cudaFreeAsync(lent, first)); // line: early_free_by
    MUST(cudaMallocAsync(&next, SIZE, first));
    MUST(cudaMemsetAsync(next, WRONG, SIZE, first));

    char result = last_byte(target);
    MUST(cudaFreeAsync(next, first));
    return finish(result);
}

#define RACE(name, steps)         \
    static int name(void)         \
    {                             \
        return steps(false);      \
    }                             \
    static int name##_fixed(void) \
    {                             \
        return steps(true);       \
    }
RACE(missing_wait, hand_over)
RACE(staging_reuse, upload)
RACE(early_read, download)
RACE(early_free, lend_block)

/* A call that waited for this download would sit out a hold of the first stream. */
static int early_read_behind_event(void)
{
    set_up(cudaStreamNonBlocking);
    MUST(cudaMemsetAsync(source, RIGHT, SIZE, first));
    order(first, second);
    MUST(cudaMemcpyAsync(pinned, source, SIZE, cudaMemcpyDeviceToHost, second));
    usleep(HOST_WORK_US);
    return finish(pinned[SIZE - 1]);
}

/* In the next ones the stream is slow with no hold, as on a busy card. */

static void dawdle(void *unused)
{
    (void)unused;
    usleep(2 * HOST_WORK_US);
}

static void set_up_with_result(void)
{
    set_up(cudaStreamNonBlocking);
    MUST(cudaMemset(source, RIGHT, SIZE));
    MUST(cudaDeviceSynchronize());
}

static void queue_slow_download(cudaStream_t stream)
{
    MUST(cudaLaunchHostFunc(stream, dawdle, NULL));
    MUST(cudaMemcpyAsync(pinned, source, SIZE, cudaMemcpyDeviceToHost, stream)); // line: lost_race
}

static void download_slowly(void)
{
    set_up_with_result();
    queue_slow_download(first);
}

static int lost_race_is_checked(void)
{
    download_slowly();
    return finish(pinned[SIZE - 1]);
}

static int lost_race_is_printed(void)
{
    download_slowly();
    printf("sum %d\n", pinned[SIZE - 1]);
    return finish(RIGHT);
}

static int tells_if_busy(void)
{
    download_slowly();
    printf("busy %d\n", cudaStreamQuery(first) == cudaErrorNotReady);
    MUST(cudaStreamSynchronize(first));
    return finish(pinned[SIZE - 1]);
}

static void print_spins(void)
{
    int spins = 0;

    for (; !((volatile char *)pinned)[SIZE - 1]; usleep(100))
        spins++;
    printf("spins %d\n", spins);
}

static int counts_its_spins(void)
{
    download_slowly();
    print_spins();
    return finish(RIGHT);
}

/* The first stream is awaited in time, so holding it must change nothing. */
static void download_beside_a_sound_stream(void)
{
    set_up_with_result();
    MUST(cudaMemsetAsync(target, RIGHT, SIZE, first));
    queue_slow_download(second);
}

static int lost_race_beside(void)
{
    download_beside_a_sound_stream();
    printf("sum %d\n", pinned[SIZE - 1]);
    usleep(3 * HOST_WORK_US);
    return finish(RIGHT);
}

static int counts_its_spins_beside(void)
{
    download_beside_a_sound_stream();
    print_spins();
    usleep(3 * HOST_WORK_US);
    return finish(RIGHT);
}

/* The follower's work is behind a hold of the leader, so waiting for that would be in vain. */
static int count_spins_beside_a_follower(cudaStream_t leader, cudaStream_t follower, bool by_event)
{
    MUST(cudaMemsetAsync(target, WRONG, SIZE, leader));
    if (by_event)
        order(leader, follower);
    MUST(cudaMemsetAsync(target, RIGHT, SIZE, follower));
    queue_slow_download(second);
    print_spins();
    usleep(3 * HOST_WORK_US);
    MUST(cudaStreamDestroy(third));
    return finish(last_byte(target));
}

static int spins_beside_an_event(void)
{
    set_up_with_result();
    MUST(cudaStreamCreateWithFlags(&third, cudaStreamNonBlocking));
    return count_spins_beside_a_follower(first, third, true);
}

static int spins_beside_work_before_legacy(void)
{
    set_up_with_result();
    MUST(cudaStreamCreate(&third));
    return count_spins_beside_a_follower(third, cudaStreamLegacy, false);
}

static int spins_beside_work_after_legacy(void)
{
    set_up_with_result();
    MUST(cudaStreamCreate(&third));
    return count_spins_beside_a_follower(cudaStreamLegacy, third, false);
}

static int needs_overlap(void)
{
    FILE *log = fopen("runs.txt", "a");

    fputs("a run\n", log);
    fclose(log);
    download_slowly();
    return finish(cudaStreamQuery(first) == cudaErrorNotReady ? RIGHT : WRONG);
}

static void await_flag(void *flag)
{
    while (!*(atomic_bool *)flag)
        usleep(100);
}

static int work_waits_for_host(void)
{
    static atomic_bool may_go;

    set_up(cudaStreamNonBlocking);
    MUST(cudaLaunchHostFunc(first, await_flag, &may_go));
    may_go = true;
    return finish(RIGHT);
}

static void raise_flag(void *flag)
{
    *(atomic_bool *)flag = true;
}

/* As in a queue of the driver's, nothing tells cufault that `follower` waits for the first stream.
 */
static void order_unseen(cudaStream_t follower)
{
    static atomic_bool is_set;

    MUST(cudaLaunchHostFunc(first, raise_flag, &is_set));
    MUST(cudaLaunchHostFunc(follower, await_flag, &is_set));
}

static int spins_beside_a_stuck_stream(void)
{
    set_up_with_result();
    MUST(cudaStreamCreateWithFlags(&third, cudaStreamNonBlocking));
    order_unseen(third);
    for (int i = 0; i < STUCK_CALLS; i++)
        MUST(cudaMemsetAsync(target, WRONG, SIZE, third));
    return count_spins_beside_a_follower(third, third, false);
}

/* It bears the first hold and not the longer one, which must not excuse its race. */
static int early_read_with_an_alarm(void)
{
    set_up_with_result();
    alarm(2);
    MUST(cudaMemcpyAsync(pinned, source, SIZE, cudaMemcpyDeviceToHost, first));
    order_unseen(second);
    return finish(pinned[SIZE - 1]);
}

static int early_read_behind_flag(void)
{
    set_up(cudaStreamNonBlocking);
    MUST(cudaMemsetAsync(source, RIGHT, SIZE, first));
    order_unseen(second);
    MUST(cudaMemcpyAsync(pinned, source, SIZE, cudaMemcpyDeviceToHost, second));
    usleep(HOST_WORK_US);
    return finish(pinned[SIZE - 1]);
}

/* The next three are correct, but a hold that is longer than their limit makes them fail. */

static double now_ms(void)
{
    struct timespec time;

    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec * 1e3 + (double)time.tv_nsec / 1e6;
}

static void check_time(double milliseconds)
{
    if (milliseconds > TIME_LIMIT_MS) {
        fprintf(stderr, "error: gave up after %d ms\n", TIME_LIMIT_MS);
        exit(1);
    }
}

static int polling(void)
{
    set_up(cudaStreamNonBlocking);
    MUST(cudaMemsetAsync(target, RIGHT, SIZE, first)); // line: polling
    for (double start = now_ms(); cudaStreamQuery(first) == cudaErrorNotReady; usleep(200))
        check_time(now_ms() - start);
    return finish(last_byte(target));
}

static int timed_by_clock(void)
{
    set_up(cudaStreamNonBlocking);

    double start = now_ms();
    MUST(cudaMemsetAsync(target, RIGHT, SIZE, first)); // line: timed_by_clock
    MUST(cudaStreamSynchronize(first));
    check_time(now_ms() - start);
    return finish(last_byte(target));
}

static int timed_by_events(void)
{
    cudaEvent_t start;
    float milliseconds;

    set_up(cudaStreamNonBlocking);
    MUST(cudaEventCreate(&start));
    MUST(cudaEventRecord(start, first));
    MUST(cudaMemsetAsync(target, RIGHT, SIZE, first)); // line: timed_by_events
    MUST(cudaEventRecord(event, first));
    MUST(cudaEventSynchronize(event));
    MUST(cudaEventElapsedTime(&milliseconds, start, event));
    MUST(cudaEventDestroy(start));
    check_time(milliseconds);
    return finish(last_byte(target));
}

/* The rest pass however long any stream is held. */

static int one_stream(void)
{
    set_up(cudaStreamNonBlocking);
    MUST(cudaMemsetAsync(source, RIGHT, SIZE, first));
    MUST(cudaMemcpyAsync(target, source, SIZE, cudaMemcpyDeviceToDevice, first));
    MUST(cudaMemsetAsync(source, WRONG, SIZE, first));
    MUST(cudaMemcpyAsync(pinned, target, SIZE, cudaMemcpyDeviceToHost, first));
    MUST(cudaStreamSynchronize(first));
    return finish(pinned[SIZE - 1]);
}

static int independent_streams(void)
{
    set_up(cudaStreamNonBlocking);
    MUST(cudaMemsetAsync(source, RIGHT, SIZE, first));
    MUST(cudaMemsetAsync(target, RIGHT, SIZE, second));
    MUST(cudaMemcpyAsync(pinned, source, 1, cudaMemcpyDeviceToHost, first));
    MUST(cudaMemcpyAsync(pinned + 1, target, 1, cudaMemcpyDeviceToHost, second));
    MUST(cudaStreamSynchronize(second));
    MUST(cudaStreamSynchronize(first));
    return finish(pinned[0] & pinned[1]);
}

static int fork_and_join(void)
{
    set_up(cudaStreamNonBlocking);
    MUST(cudaMemsetAsync(source, RIGHT, SIZE, first));
    order(first, second);
    MUST(cudaMemcpyAsync(target, source, 1, cudaMemcpyDeviceToDevice, first));
    MUST(cudaMemcpyAsync(target + 1, source, 1, cudaMemcpyDeviceToDevice, second));
    order(second, first);
    MUST(cudaMemcpyAsync(pinned, target, 2, cudaMemcpyDeviceToHost, first));
    MUST(cudaStreamSynchronize(first));
    return finish(pinned[0] & pinned[1]);
}

/* No event is needed, as the legacy stream stands between the two blocking ones. */
static int legacy_stream(void)
{
    set_up(cudaStreamDefault);
    MUST(cudaMemsetAsync(source, RIGHT, SIZE, first));
    MUST(cudaMemcpyAsync(target, source, SIZE, cudaMemcpyDeviceToDevice, NULL));
    MUST(cudaMemcpyAsync(pinned, target, SIZE, cudaMemcpyDeviceToHost, second));
    MUST(cudaStreamSynchronize(second));
    return finish(pinned[SIZE - 1]);
}

SCENARIOS(SCENARIO(missing_wait), SCENARIO(missing_wait_fixed), SCENARIO(staging_reuse),
          SCENARIO(staging_reuse_fixed), SCENARIO(early_read), SCENARIO(early_read_fixed),
          SCENARIO(early_free), SCENARIO(early_free_fixed), SCENARIO(polling),
          SCENARIO(timed_by_clock), SCENARIO(timed_by_events), SCENARIO(one_stream),
          SCENARIO(independent_streams), SCENARIO(fork_and_join), SCENARIO(legacy_stream),
          SCENARIO(lost_race_is_checked), SCENARIO(lost_race_is_printed), SCENARIO(tells_if_busy),
          SCENARIO(counts_its_spins), SCENARIO(needs_overlap), SCENARIO(work_waits_for_host),
          SCENARIO(early_read_behind_event), SCENARIO(lost_race_beside),
          SCENARIO(counts_its_spins_beside), SCENARIO(spins_beside_an_event),
          SCENARIO(spins_beside_work_before_legacy), SCENARIO(spins_beside_work_after_legacy),
          SCENARIO(early_read_behind_flag), SCENARIO(spins_beside_a_stuck_stream),
          SCENARIO(early_read_with_an_alarm))
