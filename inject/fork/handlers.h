/*
 * Which fork handlers run, and in what order. The program's run for an origin's forks too, and stop
 * its thread pools. Only those that would mark each child as unfit for CUDA are left out.
 */
#ifndef CUFAULT_INJECT_FORK_HANDLERS_H
#define CUFAULT_INJECT_FORK_HANDLERS_H

#include <stdbool.h>

/* While this is on, those handlers do not see fork(). */
void handlers_hide_forks(bool hidden);

/* GNU OpenMP has no handler, and in a child would wait for the threads of its pool. */
void handlers_rest_openmp(void);

#endif
