/*
 * Which fork handlers run, and in what order. The program's run for an origin's forks too, and stop
 * its thread pools. Only those that would mark each child as unfit for CUDA are left out.
 */
#ifndef CUFAULT_INJECT_FORK_SERVER_ATFORK_H
#define CUFAULT_INJECT_FORK_SERVER_ATFORK_H

#include <stdbool.h>

/* GNU OpenMP has no handler, and in a child would wait for the threads of its pool. */
void atfork_pause_openmp(void);

#endif
