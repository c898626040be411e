/* Threads with little stack, little time to live, or a stack that another has used. */
#include <limits.h>
#include <pthread.h>
#include <unistd.h>

#include "tests/programs/hosts/take.h"
#include "tests/programs/scenario.h"

static uintptr_t reached;
static pthread_key_t key;
static pthread_t main_thread;

static void run_thread(void *(*entry)(void *), size_t stack_size)
{
    pthread_attr_t attributes;
    pthread_t thread;

    MUST(pthread_attr_init(&attributes));
    MUST(pthread_attr_setstacksize(&attributes, stack_size));
    MUST(pthread_create(&thread, &attributes, entry, NULL));
    MUST(pthread_join(thread, NULL));
    MUST(pthread_attr_destroy(&attributes));
}

FRAME static void work(size_t kib)
{
    reached = take(kib);
}

FRAME static void *odd(void *unused)
{
    work(1);
    return unused;
}

FRAME static void *even(void *unused)
{
    work(2);
    return unused;
}

/* The first thread makes the process's first CUDA call. */
static int small_stacks(void)
{
    const char *size = getenv("STACK_SIZE");

    for (int i = 0; i < ROUNDS; i++)
        run_thread(odd, size ? strtoul(size, NULL, 10) : (size_t)PTHREAD_STACK_MIN);
    return 0;
}

/* Static thread-local storage is cut from each thread's stack. */
static void *measure_room(void *unused)
{
    pthread_attr_t attributes;
    void *lowest;
    size_t size;

    MUST(pthread_getattr_np(pthread_self(), &attributes));
    MUST(pthread_attr_getstack(&attributes, &lowest, &size));
    MUST(pthread_attr_destroy(&attributes));
    fprintf(stderr, "room: %td\n", (char *)__builtin_dwarf_cfa() - (char *)lowest);
    return unused;
}

static int room(void)
{
    work(1);
    run_thread(measure_room, MIB);
    return 0;
}

static long resident_kib(void)
{
    FILE *file = fopen("/proc/self/statm", "re");
    char line[128];

    PREMISE(file && fgets(line, sizeof line, file));
    fclose(file);
    return strtol(strchr(line, ' '), NULL, 10) * (getpagesize() >> 10);
}

/* The C library gives each thread the stack of the one before. */
static int short_lives(void)
{
    void *page = hold_page();
    long warm = 0;
    int reused = 0;

    for (int i = 0; i < 3000; i++) {
        uintptr_t before = reached;

        run_thread(i % 2 ? odd : even, MIB);
        reused += reached == before;
        warm = i == 500 ? resident_kib() : warm;
    }
    PREMISE(reused > 1000);
    fprintf(stderr, "grew: %ld\n", resident_kib() - warm);
    return (int)cudaFree(page);
}

/* Asks to be called again, and so also runs after every other key's destructor. */
FRAME static void at_thread_end(void *value)
{
    work(3);
    MUST(pthread_setspecific(key, value));
}

FRAME static void *with_key(void *unused)
{
    MUST(pthread_setspecific(key, &key));
    work(1);
    return unused;
}

static int key_destructors(void)
{
    MUST(cudaFree(NULL));
    MUST(pthread_key_create(&key, at_thread_end));
    for (int i = 0; i < ROUNDS; i++)
        run_thread(with_key, MIB);
    return 0;
}

FRAME static void *survivor(void *unused)
{
    (void)unused;
    MUST(pthread_join(main_thread, NULL));
    work(2);
    puts("outlived main");
    exit(0); /* the driver's threads would keep the process alive */
}

static int main_exits_first(void)
{
    pthread_t thread;

    work(1);
    main_thread = pthread_self();
    MUST(pthread_create(&thread, NULL, survivor, NULL));
    pthread_exit(NULL);
}

SCENARIOS(SCENARIO(small_stacks), SCENARIO(room), SCENARIO(short_lives), SCENARIO(key_destructors),
          SCENARIO(main_exits_first))
