/* What a function needs to stand in for another library's. */
#ifndef CUFAULT_INJECT_BASE_INTERPOSITION_H
#define CUFAULT_INJECT_BASE_INTERPOSITION_H

#include <dlfcn.h>

#define EXPORT __attribute__((visibility("default")))

typedef void *dlsym_function(void *handle, const char *name);

/* Gives the C library's own dlsym. This is safe before any constructor has run. */
dlsym_function *real_dlsym(void);

/*
 * REAL(name) is the function that a hook of that name goes on to, which may be another preload's.
 * DECLARE_REAL() looks it up ahead of time, because programs call such functions in signal
 * handlers, where dlsym() is not safe. A hook may still be called before that.
 */
#define DECLARE_REAL(name)                                     \
    static __typeof__(name) *_Atomic real_##name;              \
    __attribute__((constructor)) static void find_##name(void) \
    {                                                          \
        real_##name = real_dlsym()(RTLD_NEXT, #name);          \
    }
#define REAL(name) (real_##name ? real_##name : (find_##name(), real_##name))

#endif
