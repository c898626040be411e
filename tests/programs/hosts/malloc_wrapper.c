/*
 * Another tool's preload, as heap profilers are written: it finds the allocator by RTLD_NEXT at the
 * first call, and holds a lock during each call and across fork().
 *
 * With REENTERS it calls the injector too, as an allocator of managed memory would. That call takes
 * the injector's lock, so it hangs if the injector has come here with the lock held.
 */
#include <dlfcn.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

void cufault_mark(const char *name) __attribute__((weak));

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static long calls;
static _Atomic long reentries;
static bool reenters;

static void take_lock(void)
{
    pthread_mutex_lock(&lock);
}

static void drop_lock(void)
{
    pthread_mutex_unlock(&lock);
}

static void enter(void)
{
    if (reenters) {
        cufault_mark("allocator");
        reentries++;
    }
    take_lock();
    calls++;
}

static void *leave(void *block)
{
    drop_lock();
    return block;
}

#define FIND_REAL(name)                    \
    static __typeof__(name) *_Atomic real; \
    if (!real)                             \
    real = dlsym(RTLD_NEXT, #name)

void *malloc(size_t size)
{
    FIND_REAL(malloc);
    enter();
    return leave(real(size));
}

void *calloc(size_t count, size_t size)
{
    FIND_REAL(calloc);
    enter();
    return leave(real(count, size));
}

void free(void *block)
{
    FIND_REAL(free);
    enter();
    real(block);
    leave(NULL);
}

__attribute__((constructor)) static void start(void)
{
    /* Now, because dlsym() may itself free the text of an earlier error. */
    free(calloc(1, 1));
    pthread_atfork(take_lock, drop_lock, drop_lock);
    reenters = cufault_mark && getenv("REENTERS");
}

__attribute__((destructor)) static void finish(void)
{
    fprintf(stderr, "mallocs: %ld\nreentries: %ld\n", calls, reentries);
}
