/*
 * Another tool's preload, as heap profilers are written: it finds malloc() by RTLD_NEXT at the
 * first call, and holds a lock during each call and across fork().
 */
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static long calls;

static void take_lock(void)
{
    pthread_mutex_lock(&lock);
}

static void drop_lock(void)
{
    pthread_mutex_unlock(&lock);
}

void *malloc(size_t size)
{
    static __typeof__(malloc) *_Atomic real;

    if (!real)
        real = dlsym(RTLD_NEXT, "malloc");
    take_lock();

    void *block = real(size);
    calls++;
    drop_lock();
    return block;
}

__attribute__((constructor)) static void start(void)
{
    pthread_atfork(take_lock, drop_lock, drop_lock);
}

__attribute__((destructor)) static void finish(void)
{
    fprintf(stderr, "mallocs: %ld\n", calls);
}
