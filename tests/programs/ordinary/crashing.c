/* Ways to crash after a failed allocation, and one to survive the same signal. */
#include <dlfcn.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/mman.h>

#include "tests/programs/ordinary/ordinary.h"

static sigjmp_buf way_out;
static char *guarded_page;

static char *pinned(void)
{
    char *block = NULL;

    cudaMallocHost((void **)&block, MIB); // line: unchecked
    return block;
}

static int plainly(void)
{
    volatile char *block = pinned();

    block[0] = 1; // line: write
    return (int)cudaFreeHost((void *)block);
}

static void exit_with_error(int signal)
{
    (void)signal;
    _exit(1);
}

static void raise_again(int number)
{
    signal(number, SIG_DFL);
    raise(number);
}

static void jump_out(int signal)
{
    siglongjmp(way_out, signal);
}

static int handler_exits(void)
{
    signal(SIGSEGV, exit_with_error);
    return plainly();
}

static int handler_raises(void)
{
    signal(SIGSEGV, raise_again);
    return plainly();
}

static int handler_jumps(void)
{
    signal(SIGSEGV, jump_out);
    return sigsetjmp(way_out, 1) ? 1 : plainly();
}

static void *crash_in_thread(void *unused)
{
    return plainly() ? NULL : unused;
}

static int in_a_thread(void)
{
    pthread_t thread;

    return cudaFree(NULL) || pthread_create(&thread, NULL, crash_in_thread, NULL) ||
           pthread_join(thread, NULL);
}

static void *crash_after(void *first_thread)
{
    MUST(pthread_join(*(pthread_t *)first_thread, NULL));
    exit(plainly());
}

static int after_main_has_ended(void)
{
    static pthread_t first, second;

    first = pthread_self();
    MUST(pthread_create(&second, NULL, crash_after, &first));
    pthread_exit(NULL);
}

static int in_a_library(void)
{
    void (*fill)(char *) = dlsym(dlopen(getenv("FILLER"), RTLD_NOW), "fill");
    char *block = pinned();

    fill(block);
    return (int)cudaFreeHost(block);
}

/* Only its worker uses CUDA. */
static int in_the_parent(void)
{
    int ending = 0;

    if (!fork())
        exit(!use(MIB));
    wait(&ending);
    // NOLINTNEXTLINE(clang-analyzer-core.NullDereference)
    *(volatile int *)(ending ? NULL : &ending) = 0; // line: parent
    return 0;
}

static void unguard(int signal)
{
    (void)signal;
    mprotect(guarded_page, 1, PROT_WRITE); // NOLINT(bugprone-signal-handler)
}

/* A garbage collector notices writes in this way. */
static int handler_carries_on(void)
{
    bool has_memory = use(MIB);

    guarded_page = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    signal(SIGSEGV, unguard);
    *(volatile char *)guarded_page = 1;
    return has_memory ? 0 : give_up();
}

static int through_a_null_function(void)
{
    int (*volatile finish)(void) = use(MIB) ? getpid : NULL;

    signal(SIGSEGV, exit_with_error);
    // NOLINTNEXTLINE(clang-analyzer-core.CallAndMessage)
    return finish() < 0; // line: null
}

/* The worker says that it has failed, and its parent then kills it. */
static int killing_its_worker(void)
{
    int ends[2];
    bool worked = false;
    pid_t worker = pipe(ends) ? -1 : fork();

    if (!worker)
        exit(write(ends[1], &(bool){use(MIB)}, 1) < 0 || pause());
    MUST(read(ends[0], &worked, 1) < 0 || kill(worker, worked ? SIGTERM : SIGKILL) ||
         wait(NULL) < 0);
    return worked ? 0 : give_up();
}

static int retrying_for_ever(void)
{
    while (!use(MIB)) // line: loop
        usleep(10000);
    return 0;
}

static int retrying_until_an_alarm(void)
{
    signal(SIGALRM, exit_with_error);
    alarm(1);
    return retrying_for_ever();
}

static int waiting_for_ever(void)
{
    return use(MIB) ? 0 : pause();
}

SCENARIOS(SCENARIO(plainly), SCENARIO(handler_exits), SCENARIO(handler_raises),
          SCENARIO(handler_jumps), SCENARIO(in_a_thread), SCENARIO(after_main_has_ended),
          SCENARIO(in_a_library), SCENARIO(in_the_parent), SCENARIO(handler_carries_on),
          SCENARIO(retrying_for_ever), SCENARIO(waiting_for_ever),
          SCENARIO(retrying_until_an_alarm), SCENARIO(through_a_null_function),
          SCENARIO(killing_its_worker))
