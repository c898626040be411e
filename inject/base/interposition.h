/* What a function needs to stand in for another library's. */
#ifndef CUFAULT_INJECT_BASE_INTERPOSITION_H
#define CUFAULT_INJECT_BASE_INTERPOSITION_H

#define EXPORT __attribute__((visibility("default")))

typedef void *dlsym_function(void *handle, const char *name);

/* The C library's dlsym. Safe before any constructor has run. */
dlsym_function *real_dlsym(void);

#endif
