/* Wraps dlclose(): another object may come to lie where the closed one did. */
#ifndef CUFAULT_INJECT_HOOKS_UNLOADING_H
#define CUFAULT_INJECT_HOOKS_UNLOADING_H

/* dlsym() for dlclose in a given library, as ctypes asks: the C library's own gets a hook. */
void *unloading_look_up(void *handle, const char *name);

#endif
