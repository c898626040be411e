/* Turns Ctrl-C and its kin into a flag, so that the harness can end the run before it dies. */
#ifndef CUFAULT_HARNESS_PROCESS_SIGNALS_H
#define CUFAULT_HARNESS_PROCESS_SIGNALS_H

/* Also ignores SIGPIPE. System calls are not restarted. */
void signals_catch(void);

/* Puts back what the harness started with: after a run, and for the program. */
void signals_restore(void);

/* The signal that asked the harness to stop, or 0. */
int signals_interruption(void);

#endif
