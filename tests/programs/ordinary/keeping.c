/* Recoveries that keep memory for life, and others that lose it. */
#include <err.h>
#include <pthread.h>
#include <sys/mman.h>

#include "tests/programs/ordinary/ordinary.h"

struct node {
    struct node *next;
    const char *name;
    void *block;
};

/* The optimiser would drop a variable that is never read. */
static void *volatile lifelong[64];
static void **table;
static struct node *volatile list;
static _Thread_local void *volatile per_thread;

/* Each of five steps needs a large block for a moment, or else calls the fallback. */
static int steps(bool (*fallback)(void))
{
    for (int step = 0; step < 5; step++)
        if (!use(512 * MIB) && !fallback())
            return give_up();
    return 0;
}

static bool stage_in_a_variable(void)
{
    return lifelong[0] || (lifelong[0] = take(16 * MIB));
}

static bool stage_in_a_thread_local(void)
{
    return per_thread || (per_thread = take(16 * MIB));
}

static bool stage_in_the_table(void)
{
    return table[1] || (table[1] = take(16 * MIB));
}

static bool stage_in_mapped_pages(void)
{
    if (!table)
        table = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return stage_in_the_table();
}

static bool stage_under_a_key(void)
{
    static pthread_key_t key;
    static bool has_key;

    has_key = has_key || pthread_key_create(&key, NULL) == 0;
    if (!pthread_getspecific(key))
        MUST(pthread_setspecific(key, take(16 * MIB)));
    return pthread_getspecific(key);
}

static bool stage_in_another_node(void)
{
    struct node *node = calloc(1, sizeof *node);

    node->next = list;
    node->block = take(16 * MIB); // line: node
    list = node;
    return node->block;
}

static bool stage_deep_in_the_heap(void)
{
    if (list)
        return true;

    bool has_block = stage_in_another_node();
    for (int i = 0; i < 8; i++) {
        struct node *node = calloc(1, sizeof *node);
        node->next = list;
        list = node;
    }
    return has_block;
}

/* The variable still leads to the node that was freed, and that still has the pointer. */
static bool stage_in_a_freed_node(void)
{
    if (list)
        return true;

    bool has_block = stage_in_another_node();
    free(list);
    return has_block;
}

static void free_staging(void)
{
    cudaFree(lifelong[0]);
}

/* The arena grows by 64 MiB, or by just what is asked if that fails. */
static int arena(void)
{
    size_t room = 0;

    for (int i = 0, chunks = 0; i < 8; i++, room -= 4 * MIB) {
        for (size_t wanted = 64 * MIB; !room; wanted = 4 * MIB) {
            room = (lifelong[chunks++] = take(wanted)) ? wanted : 0;
            if (!room && wanted == 4 * MIB)
                return give_up();
        }
    }
    return 0;
}

/* The cache that is missing is larger than all that is lost. */
static int without_its_cache(void)
{
    lifelong[0] = take(256 * MIB);
    for (int step = 0; step < 200 && !lifelong[0]; step++)
        if (!take(MIB)) // line: uncached
            return give_up();
    return 0;
}

/* The weights are made on the same line of take(), later, and are larger than what is lost. */
static int before_its_weights(void)
{
    if (!use(128 * MIB) && !take(32 * MIB)) // line: fallback
        return give_up();
    return (lifelong[0] = take(512 * MIB)) ? 0 : give_up();
}

/* The baseline frees the scratch, so the variable that still points to it does not excuse it. */
static int with_forgotten_scratch(void)
{
    lifelong[0] = take(8 * MIB); // line: scratch
    if (!lifelong[0])
        return give_up();
    return use(MIB) ? (int)cudaFree(lifelong[0]) : 0;
}

/* Each of three layers makes a workspace of its own at its first failure. */
static int in_each_layer(void)
{
    for (int step = 0; step < 6; step++)
        if (!use(512 * MIB) && !lifelong[step % 3] && !(lifelong[step % 3] = take(MIB)))
            return give_up();
    return 0;
}

/* Its fallback is at the site that fails, and it carries on if that fails too. */
static int spilling_at_one_site(void)
{
    for (int step = 0, spills = 0; step < 8; step++) {
        for (size_t size = 64 * MIB; size >= MIB; size /= 64) {
            void *block = take(size); // line: spill

            if (block && size == MIB)
                lifelong[spills++] = block;
            else if (block)
                cudaFree(block);
            if (block)
                break;
        }
    }
    return 0;
}

static void *finish_in_a_thread(void *first_thread)
{
    MUST(pthread_join(*(pthread_t *)first_thread, NULL));
    exit(steps(stage_in_a_variable));
}

static int after_main_has_ended(void)
{
    static pthread_t first, second;

    first = pthread_self();
    MUST(pthread_create(&second, NULL, finish_in_a_thread, &first));
    pthread_exit(NULL);
}

static _Atomic int spinners_result = -1;

static void *work_and_spin(void *unused)
{
    for (spinners_result = steps(stage_in_a_thread_local); spinners_result >= 0;)
        continue;
    return unused;
}

/* The thread that has the pointer is still running when the process exits. */
static int in_a_spinning_thread(void)
{
    pthread_t thread;

    MUST(pthread_create(&thread, NULL, work_and_spin, NULL));
    while (spinners_result < 0)
        usleep(1000);
    return spinners_result;
}

static bool use_with_a_retry(size_t size)
{
    bool worked = use(size);

    return worked || use(size);
}

static _Atomic int next_job, failed_jobs;

static void *work(void *workspace)
{
    while (next_job++ < 40) {
        if ((!*(void **)workspace && !(*(void **)workspace = take(8 * MIB))) ||
            !use_with_a_retry(MIB))
            failed_jobs++;
        for (volatile int i = 0; i < 6000; i++)
            continue;
    }
    return NULL;
}

/* A worker makes its workspace at its first job, if it ever gets one. */
static int in_threads(void)
{
    pthread_t threads[4];

    MUST(cudaFree(NULL));
    for (int i = 0; i < 4; i++)
        MUST(pthread_create(&threads[i], NULL, work, (void *)&lifelong[i]));
    for (int i = 0; i < 4; i++)
        MUST(pthread_join(threads[i], NULL));
    return failed_jobs ? give_up() : 0;
}

/* It loses a block in every other run, whether or not a call fails. */
static int by_chance(void)
{
    MUST(cudaFree(NULL));
    if (count_calls("run") % 2 == 0)
        take(MIB);
    return !use_with_a_retry(2 * MIB) && give_up();
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {SCENARIO(arena),
                                                SCENARIO(without_its_cache),
                                                SCENARIO(before_its_weights),
                                                SCENARIO(in_threads),
                                                SCENARIO(with_forgotten_scratch),
                                                SCENARIO(by_chance),
                                                SCENARIO(in_each_layer),
                                                SCENARIO(spilling_at_one_site),
                                                SCENARIO(after_main_has_ended),
                                                SCENARIO(in_a_spinning_thread)};

    MUST(argc != 2);
    if (IS("freed_at_exit"))
        atexit(free_staging);
    if (IS("before_a_reset"))
        return steps(stage_in_a_variable) || cudaDeviceReset();
    if (IS("in_a_variable") || IS("freed_at_exit"))
        return steps(stage_in_a_variable);
    if (IS("leaving_through_the_library"))
        errx(steps(stage_in_a_variable), "done");
    if (IS("in_pinned_memory"))
        return cudaMallocHost((void **)&table, MIB) ? give_up()
                                                    : (table[1] = NULL, steps(stage_in_the_table));
    if (IS("in_mapped_pages"))
        return steps(stage_in_mapped_pages);
    if (IS("under_a_key"))
        return steps(stage_under_a_key);
    if (IS("in_a_thread_local"))
        return steps(stage_in_a_thread_local);
    if (IS("deep_in_the_heap"))
        return steps(stage_deep_in_the_heap);
    if (IS("in_a_freed_node"))
        return steps(stage_in_a_freed_node);
    if (IS("after_each_fault"))
        return steps(stage_in_another_node);
    return run_scenario(scenarios, COUNT_OF(scenarios), argv[1]);
}
