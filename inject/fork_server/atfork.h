/*
 * Decides which fork handlers run, and in what order. The program's handlers also run when a fork
 * server forks, and stop its thread pools. Only those that would mark each child as unfit for CUDA
 * are left out then.
 */
#ifndef CUFAULT_INJECT_FORK_SERVER_ATFORK_H
#define CUFAULT_INJECT_FORK_SERVER_ATFORK_H

#include <stdbool.h>

/* Ends the threads of GNU OpenMP, which has no fork handler and would wait for them in a child. */
void atfork_pause_openmp(void);

#endif
