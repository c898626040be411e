/* Turns Ctrl-C and its kin into a flag, so that the harness can end the run before it dies. */
#ifndef CUFAULT_HARNESS_PROCESS_SIGNALS_H
#define CUFAULT_HARNESS_PROCESS_SIGNALS_H

#include <sys/types.h>

#include "harness/util/error.h"

/* Also ignores SIGPIPE and SIGXFSZ. System calls are not restarted. Pairs of these may be nested.
 */
void signals_catch(void);
void signals_restore(void);

/* Puts back what the harness started with, for a program that is about to be run. */
void signals_reset(void);

/* The signal that asked the harness to stop, or 0. */
int signals_interruption(void);

/* Fails if there was one. */
bool signals_check(struct error *error);

/* While this is on, Ctrl-C is meant for a child that has the terminal. */
void signals_leave_to_child(bool leave);

/* As fork(), but the child is killed when the calling thread ends, however soon that is. */
pid_t fork_dependant(void);

#endif
