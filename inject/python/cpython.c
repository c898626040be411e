#include "inject/python/cpython.h"

#include <dlfcn.h>
#include <stddef.h>

struct cpython_api cpython;

#define FIND(member, symbol, ...) has_all &= (cpython.member = dlsym(RTLD_DEFAULT, symbol)) != NULL;

/* Threads that race store the same values. */
bool cpython_find(void)
{
    bool has_all = true;

    CPYTHON_API(FIND)
    dlerror();
    return has_all;
}
