/* Turns this process into the origin of forked runs; see common/state/origin.h. */
#ifndef CUFAULT_INJECT_FORK_ORIGIN_H
#define CUFAULT_INJECT_FORK_ORIGIN_H

/*
 * Call it before the driver starts. It returns once in each forked run, or else in a process that
 * cannot be an origin.
 */
void origin_serve(void);

#endif
