#include "inject/base/interposition.h"

#include "inject/arch/arch.h"

dlsym_function *real_dlsym(void)
{
    static dlsym_function *_Atomic real;

    if (!real)
        real = dlvsym(RTLD_NEXT, "dlsym", ARCH_GLIBC_VERSION);
    return real;
}
