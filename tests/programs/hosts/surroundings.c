/* Closes descriptors, clears the environment and watches errno. */
#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "tests/programs/hosts/take.h"
#include "tests/programs/scenario.h"

enum {
    DESCRIPTORS = 64,
    DEEPEST = 100,
};

static bool logs_closes;
static int closes, written;

static void recurse(size_t levels)
{
    if (levels > 1)
        recurse(levels - 1);
    else
        take(1);
}

/* Enough new sites that the injector's records have to grow. */
static void visit_sites(void)
{
    for (size_t levels = 1; levels <= DEEPEST; levels++)
        recurse(levels);
}

static void close_all(void)
{
    for (int i = 0; i < 1024; i++)
        close(i);
}

/* These two have no output left, so their exit code says what went wrong. */
static int all_closed(void)
{
    take(1);
    close_all();
    visit_sites();
    for (int i = 0; i < 1024; i++)
        if (fcntl(i, F_GETFD) != -1)
            return 1;
    return 0;
}

static int all_reused(void)
{
    close_all();
    for (int i = 0; i < DESCRIPTORS; i++)
        if (memfd_create("own", 0) != i)
            return 1;
    take(1);
    visit_sites();
    for (int i = 0; i < DESCRIPTORS; i++)
        if (lseek(i, 0, SEEK_END) != 0)
            return 2;
    return 0;
}

/* Stands for a thread that logs at the worst moment: while someone else has a file open. */
int close(int file)
{
    if (logs_closes) {
        closes++;
        written += write(STDOUT_FILENO, "a line of a log\n", 16) > 0;
    }
    return (int)syscall(SYS_close, file);
}

/* A file that is opened for a moment would get the number of the closed output. */
static int logging_to_closed_output(void)
{
    close(STDOUT_FILENO);
    logs_closes = true;
    take(1);
    visit_sites();
    fprintf(stderr, "closes: %d\nwritten: %d\n", closes, written);
    return 0;
}

static int none_left(void)
{
    take(1);
    MUST(setrlimit(RLIMIT_NOFILE, &(struct rlimit){0, 0}));
    visit_sites();
    return 0;
}

static int cleared_environment(void)
{
    MUST(clearenv());
    for (int i = 0; i < ROUNDS; i++)
        take(1);
    printf("variables: %d\n", environ && *environ);
    return 0;
}

#define SHOW_ERRNO(call) (errno = EDOM, (void)(call), printf("errno: %d\n", errno))

/* The first round meets new sites and the second known ones. */
static int watching_errno(void)
{
    size_t free_bytes, total;
    cudaStream_t stream;
    void *block;

    for (int i = 0; i < 2; i++) {
        SHOW_ERRNO(cudaMalloc(&block, 1 << 10));
        SHOW_ERRNO(cudaFree(block));
        SHOW_ERRNO(cudaMemGetInfo(&free_bytes, &total));
        SHOW_ERRNO(cudaMalloc(&block, total + MIB));
        SHOW_ERRNO(cudaGetLastError());
        SHOW_ERRNO(cudaStreamCreate(&stream));
        SHOW_ERRNO(cudaMallocAsync(&block, 2 << 10, stream));
        SHOW_ERRNO(cudaFreeAsync(block, stream));
        SHOW_ERRNO(cudaStreamSynchronize(stream));
        SHOW_ERRNO(cudaStreamDestroy(stream));
        SHOW_ERRNO(cudaDeviceReset());
    }
    return 0;
}

SCENARIOS(SCENARIO(all_closed), SCENARIO(all_reused), SCENARIO(logging_to_closed_output),
          SCENARIO(none_left), SCENARIO(cleared_environment), SCENARIO(watching_errno))
