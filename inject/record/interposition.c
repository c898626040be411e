#include "inject/record/interposition.h"

#include <dlfcn.h>

dlsym_function *real_dlsym(void)
{
    static dlsym_function *_Atomic real;

    if (!real)
        real = dlvsym(RTLD_NEXT, "dlsym", "GLIBC_2.2.5");
    return real;
}
