/* Stands in for PyTorch's library of the same name, which marks each forked child as unfit. */
#include <pthread.h>

int is_marked_unfit;

static void mark(void)
{
    is_marked_unfit = 1;
}

__attribute__((constructor)) static void watch_forks(void)
{
    pthread_atfork(NULL, NULL, mark);
}
