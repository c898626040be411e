/*
 * Hands out hooks to programs that look functions up by name, with dlsym() or
 * cuGetProcAddress(). The CUDA runtime and NVIDIA's libraries reach the driver in no other way.
 */
#ifndef CUFAULT_INJECT_INTERCEPT_ROUTES_H
#define CUFAULT_INJECT_INTERCEPT_ROUTES_H

#include "inject/event/arguments.h"

/* Replaces the function that cuGetProcAddress() has found, if it has a hook. */
void routes_redirect(struct lookup lookup, void **function);

/* The exported dlsym calls this, and then jumps to the result with its caller's arguments. */
dlsym_function *routes_choose_dlsym(void *handle, const char *name);

#endif
