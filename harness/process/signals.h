/* Turns Ctrl-C and its kin into a flag, so that the harness can end the run before it dies. */
#ifndef CUFAULT_HARNESS_PROCESS_SIGNALS_H
#define CUFAULT_HARNESS_PROCESS_SIGNALS_H

#include <sys/types.h>

#include "harness/util/error.h"

/*
 * The first also ignores SIGPIPE and SIGXFSZ. System calls are not restarted after a signal. Pairs
 * of these calls may be nested.
 */
void signals_catch(void);
void signals_restore(void);

/* Puts back what the harness started with, for a program that is about to be run. */
void signals_reset(void);

/* Returns the signal that asked the harness to stop, or 0. */
int signals_interruption(void);

/* Fails if there was such a signal. */
bool signals_check(struct error *error);

/* Works like fork(), but the child is killed when the calling thread ends, however soon. */
pid_t fork_dependant(void);

#endif
