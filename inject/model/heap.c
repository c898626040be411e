#include "inject/model/heap.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

static void *(*take)(size_t size) = malloc;
static void (*give)(void *block) = free;

/* jemalloc and tcmalloc define these names too, but not with the C library's version. */
void heap_bypass_replacements(void)
{
    void *own_malloc = dlvsym(RTLD_NEXT, "__libc_malloc", "GLIBC_2.2.5");
    void *own_free = dlvsym(RTLD_NEXT, "__libc_free", "GLIBC_2.2.5");

    if (own_malloc && own_free) {
        take = own_malloc;
        give = own_free;
    }
}

bool heap_is_replaced(void)
{
    return take != malloc;
}

void *heap_take(size_t size)
{
    return take(size);
}

void *heap_take_zeroed(size_t size)
{
    void *block = take(size);
    return block ? memset(block, 0, size) : NULL;
}

void heap_give(void *block)
{
    give(block);
}
