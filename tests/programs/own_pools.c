/* Pools of a program's own, which report their blocks with the cufault_pool_* functions. */
#include <errno.h>
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

#include "include/cufault.h"
#include "tests/programs/scenario.h"

/* It keeps every block for the next request of that size, and never frees one. */
struct pool {
    const char *name;
    struct pool *lower; /* It grows from this pool, or else from the driver. */
    struct {
        void *address;
        size_t size;
        bool is_taken;
    } blocks[16];
};

static struct pool cache = {.name = "cache"};
static struct pool upper = {.name = "upper", .lower = &cache};

static void *take(struct pool *pool, size_t size)
{
    size_t i = 0;

    if (cufault_pool_should_fail(pool->name, size))
        return NULL;
    while (pool->blocks[i].address && (pool->blocks[i].is_taken || pool->blocks[i].size != size))
        i++;
    if (!pool->blocks[i].address && pool->lower)
        pool->blocks[i].address = take(pool->lower, size);
    else if (!pool->blocks[i].address && cudaMalloc(&pool->blocks[i].address, size))
        cudaGetLastError();
    if (!pool->blocks[i].address)
        return NULL;
    pool->blocks[i].size = size;
    pool->blocks[i].is_taken = true;
    cufault_pool_alloc(pool->name, pool->blocks[i].address, size);
    return pool->blocks[i].address;
}

static void give(struct pool *pool, const void *block)
{
    if (!block)
        return;
    cufault_pool_free(pool->name, block);
    for (size_t i = 0; i < COUNT_OF(pool->blocks); i++)
        pool->blocks[i].is_taken &= pool->blocks[i].address != block;
}

static void show(const char *label, int64_t value)
{
    printf("%s: %ld\n", label, value);
}

static void show_tensors(void)
{
    show("blocks", cufault_read(CUFAULT_TENSOR_BLOCKS));
    show("bytes", cufault_read(CUFAULT_TENSOR_BYTES));
}

static const void *offset(size_t bytes)
{
    return (const void *)bytes; // NOLINT(performance-no-int-to-ptr)
}

/* Two pools hand out the same offsets, and no CUDA call is ever made. */
static int offsets(void)
{
    cufault_checkpoint();
    cufault_pool_alloc("left", offset(0), 100);
    cufault_pool_alloc("left", offset(100), 20);
    cufault_pool_alloc("right", offset(0), 3000); // line: right
    show_tensors();
    cufault_pool_free("left", offset(0));
    cufault_pool_free("left", offset(100));
    show_tensors();
    fputs(cufault_growth() ? cufault_growth() : "no growth\n", stdout);
    cufault_pool_free("right", offset(0));
    show("grown", cufault_growth() != NULL);
    return 0;
}

static int stacked(void)
{
    void *direct = take(&cache, MIB);
    void *block = take(&upper, 2 * MIB); // line: upper

    show_tensors();
    fputs(cufault_live(), stdout);
    give(&upper, block);
    give(&cache, direct);
    show_tensors();
    show("own", cufault_read(CUFAULT_DEVICE_BYTES));
    show("cached", cufault_read(CUFAULT_CACHE_BYTES));
    return 0;
}

enum {
    THREADS = 4,
    ROUNDS = 500
};

static _Atomic int refused;

/* Each thread keeps its last block for another to free. */
static void *churn(void *block)
{
    for (int round = 0; round < ROUNDS; round++) {
        cufault_pool_free("shared", block);
        if (cufault_pool_should_fail("shared", 64))
            refused++;
        cufault_pool_alloc("shared", block, 64);
    }
    return NULL;
}

static int threads(void)
{
    static char blocks[THREADS][64];
    pthread_t workers[THREADS];

    MUST(cufault_arm("{call: tensor, nth: 1001, times: 7}"));
    for (int i = 0; i < THREADS; i++)
        MUST(pthread_create(&workers[i], NULL, churn, blocks[i]));
    for (int i = 0; i < THREADS; i++)
        MUST(pthread_join(workers[i], NULL));
    show("matched", cufault_read(CUFAULT_MATCHED));
    show("refused", refused);
    show_tensors();
    for (int i = 0; i < THREADS; i++)
        cufault_pool_free("shared", blocks[i]);
    show_tensors();
    return 0;
}

/* The fork falls between a question and its block. */
static int forks(void)
{
    cufault_pool_alloc("pool", offset(0), 10);
    MUST(cufault_pool_should_fail("pool", 200));
    fflush(stdout);

    pid_t child = fork();
    int ending = 0;
    wait(&ending);
    cufault_pool_alloc("pool", offset(100), 200);
    if (child == 0)
        cufault_pool_free("pool", offset(0));
    show_tensors();
    return ending;
}

static int misuses(void)
{
    errno = EDOM;
    cufault_pool_alloc("pool", offset(4096), 100);
    cufault_pool_free("other", offset(4096));
    cufault_pool_free("pool", offset(4100));
    cufault_pool_free("pool", NULL);
    cufault_pool_alloc("pool", offset(4096), 0);
    cufault_pool_alloc("other", offset(1), SIZE_MAX);
    cufault_pool_should_fail("other", SIZE_MAX);

    int kept_errno = errno;
    show("errno", kept_errno == EDOM);
    show_tensors();
    cufault_pool_alloc("pool", offset(4096), 30);
    show_tensors();
    cufault_pool_free("pool", offset(4096));
    cufault_pool_free("pool", offset(4096));
    show_tensors();
    MUST(cufault_arm("{call: tensor, times: forever}"));
    show("fails", cufault_pool_should_fail("pool", 0));
    show("fails", cufault_pool_should_fail("pool", 1));
    return 0;
}

static int names(void)
{
    char name[300] = {0};
    const char *const odd[] = {NULL, "", "a \"b\" <c> %s\n\xff",
                               memset(name, 'x', sizeof name - 1)};

    for (size_t i = 0; i < COUNT_OF(odd); i++) {
        show("fails", cufault_pool_should_fail(odd[i], 8));
        cufault_pool_alloc(odd[i], offset(8 * i), 8);
    }
    show_tensors();
    for (size_t i = 0; i < COUNT_OF(odd); i++)
        cufault_pool_free(odd[i], offset(8 * i));
    show_tensors();
    return 0;
}

static int too_many(void)
{
    char name[16];

    for (int i = 0; i < 200; i++) {
        snprintf(name, sizeof name, "pool %d", i);
        cufault_pool_should_fail(name, 8);
    }
    return 0;
}

/* Short of memory, it tries a smaller second block, by which the pool has to grow. */
static bool compute(struct pool *pool, bool leaks)
{
    void *first = take(pool, MIB); // line: first
    void *second = first ? take(pool, 4 * MIB) : NULL;

    if (first && !second)
        second = take(pool, 2 * MIB);
    if (second || !leaks)
        give(pool, first);
    give(pool, second);
    return second;
}

static int computes(void)
{
    return !compute(&cache, false);
}

static int sweeps(void)
{
    cufault_sweep_begin(NULL);
    while (cufault_sweep_next()) {
        compute(getenv("STACKED") ? &upper : &cache, getenv("LEAKS"));
        if (cufault_read(CUFAULT_FIRED))
            printf("fired %ld at %s\n", cufault_read(CUFAULT_FIRED), cufault_first_fault());
    }
    show("ended", cufault_sweep_end());
    puts(cufault_error());
    return 0;
}

SCENARIOS(SCENARIO(offsets), SCENARIO(stacked), SCENARIO(threads), SCENARIO(forks),
          SCENARIO(misuses), SCENARIO(names), SCENARIO(too_many), SCENARIO(computes),
          SCENARIO(sweeps))
