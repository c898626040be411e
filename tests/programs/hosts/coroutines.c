/* Allocates on stacks that the program makes, drops and passes between threads. */
#include <alloca.h>
#include <pthread.h>
#include <sys/mman.h>
#include <ucontext.h>

#include "tests/programs/hosts/take.h"
#include "tests/programs/scenario.h"

#define STACK_SIZE MIB

struct coroutine {
    ucontext_t own, resumer;
};

static struct coroutine coroutines[2];
static char *bottom;
static uintptr_t reached;

static char *map_stack(char *place, size_t size)
{
    int flags = MAP_PRIVATE | MAP_ANONYMOUS | (place ? MAP_FIXED : 0);
    char *stack = mmap(place, size, PROT_READ | PROT_WRITE, flags, -1, 0);

    PREMISE(stack != MAP_FAILED);
    return stack;
}

static void prepare(struct coroutine *coroutine, void (*entry)(void), char *stack, size_t size)
{
    MUST(getcontext(&coroutine->own));
    coroutine->own.uc_stack = (stack_t){.ss_sp = stack, .ss_size = size};
    coroutine->own.uc_link = &coroutine->resumer;
    makecontext(&coroutine->own, entry, 0);
}

FRAME static void resume(struct coroutine *coroutine)
{
    MUST(swapcontext(&coroutine->resumer, &coroutine->own));
}

FRAME static void take_and_yield(struct coroutine *coroutine, size_t kib)
{
    for (;;) {
        take(kib);
        MUST(swapcontext(&coroutine->own, &coroutine->resumer));
    }
}

FRAME static void ping(void)
{
    take_and_yield(&coroutines[0], 1);
}

FRAME static void pong(void)
{
    take_and_yield(&coroutines[1], 2);
}

static void prepare_both(void)
{
    MUST(cudaFree(NULL));
    prepare(&coroutines[0], ping, map_stack(NULL, STACK_SIZE), STACK_SIZE);
    prepare(&coroutines[1], pong, map_stack(NULL, STACK_SIZE), STACK_SIZE);
}

FRAME static void *schedule(void *unused)
{
    resume(&coroutines[0]);
    take(3);
    resume(&coroutines[1]);
    return unused;
}

/* Each round but the first and the last has a thread of its own. */
FRAME static int migrating(void)
{
    prepare_both();
    for (int i = 0; i < ROUNDS; i++) {
        pthread_t thread;

        if (i % (ROUNDS - 1) == 0) {
            schedule(NULL);
        } else {
            MUST(pthread_create(&thread, NULL, schedule, NULL));
            MUST(pthread_join(thread, NULL));
        }
    }
    return 0;
}

FRAME static void descend(size_t kib)
{
    char *space = alloca((size_t)((char *)__builtin_dwarf_cfa() - bottom));

    KEEP(space);

    uintptr_t pointer = take(kib);
    PREMISE(!reached || reached == pointer);
    reached = pointer;
}

FRAME static void on_large(void)
{
    descend(1);
}

FRAME static void on_small(void)
{
    descend(2);
}

/*
 * The small stack is the lower half of the large one, and both allocate at one stack pointer. The
 * large one's outer frames are then unreadable. They stay reserved, so that nothing else gets them.
 */
FRAME static int shrinking(void)
{
    char *stack = map_stack(NULL, STACK_SIZE);

    MUST(cudaFree(NULL));
    bottom = stack + STACK_SIZE / 2 - 4096;
    for (int i = 0; i < 2 * ROUNDS; i++) {
        size_t size = i % 2 ? STACK_SIZE / 2 : STACK_SIZE;

        MUST(mprotect(stack, STACK_SIZE, PROT_NONE));
        prepare(&coroutines[0], i % 2 ? on_small : on_large, map_stack(stack, size), size);
        resume(&coroutines[0]);
    }
    return 0;
}

/* A pool hands out one stack again, with its contents, and with a lower top. */
FRAME static int recycling(void)
{
    char *stack = map_stack(NULL, STACK_SIZE);

    MUST(cudaFree(NULL));
    bottom = stack + STACK_SIZE / 2 - 4096;
    for (int i = 0; i < 2 * ROUNDS; i++) {
        prepare(&coroutines[0], i % 2 ? on_small : on_large, stack, STACK_SIZE >> i % 2);
        resume(&coroutines[0]);
    }
    return 0;
}

SCENARIOS(SCENARIO(migrating), SCENARIO(shrinking), SCENARIO(recycling))
