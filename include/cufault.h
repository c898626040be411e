/*
 * Lets a program tell cufault where it is. Nothing needs to be linked, and outside cufault the
 * functions do nothing. Usable from C and C++.
 */
#ifndef CUFAULT_H
#define CUFAULT_H

#include <dlfcn.h>
#include <string.h>

/* Raises the event `mark:NAME` in this process: for a rule, a change of the cap or an iteration. */
static inline void cufault_mark(const char *name)
{
    static void *found; /* its own address, if there is nothing to find */
    void *symbol = __atomic_load_n(&found, __ATOMIC_RELAXED);
    void (*mark)(const char *);

    if (!symbol) {
        void *program = dlopen(NULL, RTLD_LAZY);

        symbol = program ? dlsym(program, "cufault_mark") : NULL;
        symbol = symbol ? symbol : (void *)&found;
        if (program)
            dlclose(program);
        __atomic_store_n(&found, symbol, __ATOMIC_RELAXED);
    }
    memcpy(&mark, &symbol, sizeof mark);
    if (symbol != (void *)&found)
        mark(name);
}

#endif
