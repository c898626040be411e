/*
 * Lets a program tell cufault where it is. Nothing needs to be linked, and outside cufault the
 * functions do nothing. Usable from C and C++.
 */
#ifndef CUFAULT_H
#define CUFAULT_H

#include <dlfcn.h>
#include <string.h>

/* Raises the event `mark:NAME` in this process, for a rule's `after` or `until`. */
static inline void cufault_mark(const char *name)
{
    void *program = dlopen(NULL, RTLD_LAZY);
    void *symbol = program ? dlsym(program, "cufault_mark") : NULL;
    void (*mark)(const char *);

    memcpy(&mark, &symbol, sizeof mark);
    if (symbol)
        mark(name);
    if (program)
        dlclose(program);
}

#endif
