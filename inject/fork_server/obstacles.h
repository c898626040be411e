/* Finds what keeps a process from being a fork server. A check that fails tells the harness why. */
#ifndef CUFAULT_INJECT_FORK_SERVER_OBSTACLES_H
#define CUFAULT_INJECT_FORK_SERVER_OBSTACLES_H

#include <stdbool.h>

/* Checks the process's place among the run's processes, its calling thread and its timers. */
bool obstacles_check_process(void);

/* Checks for memory that the forked runs would share. */
bool obstacles_check_memory(void);

/*
 * Tells the harness the reason, a printf format in which the program is "it". Always returns false.
 */
bool obstacles_refuse(const char *reason, ...) __attribute__((format(printf, 1, 2)));

#endif
