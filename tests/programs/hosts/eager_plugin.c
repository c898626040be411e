/* Allocates inside dlopen() and dlclose(), which hold the loader's lock. */
#include <pthread.h>

#include "tests/programs/hosts/take.h"

static void *helper(void *unused)
{
    take(3);
    return unused;
}

__attribute__((constructor)) static void on_load(void)
{
    pthread_t thread;

    if (getenv("WITH_HELPER"))
        PREMISE(!pthread_create(&thread, NULL, helper, NULL) && !pthread_join(thread, NULL));
    take(1);
}

__attribute__((destructor)) static void on_unload(void)
{
    take(2);
}
