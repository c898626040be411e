/* Starts helper processes, and reads from /proc what the harness needs to know about others. */
#ifndef CUFAULT_HARNESS_UTIL_PROCESSES_H
#define CUFAULT_HARNESS_UTIL_PROCESSES_H

#include <sys/types.h>

#include "harness/util/error.h"

typedef LIST(pid_t) pid_list;

/*
 * Forks a child that is connected to its parent. Each of the two gets its own end in `*socket`, and
 * the child gets 0 in `*pid`. `how` is fork() or a function that works like it.
 */
bool fork_connected(pid_t (*how)(void), pid_t *pid, int *socket, struct error *error);

/* Lists every process of the machine that /proc shows. */
pid_list all_processes(void);

/*
 * Lists the threads that have not ended. The first may have, if `main` has called pthread_exit().
 */
pid_list live_threads(pid_t process);

/* Returns the id of a live thread, under which /proc shows the process's memory. */
pid_t live_thread(pid_t process);

/* Reads the file /proc/PID/NAME. The text is empty if the file cannot be read. */
const char *proc_text(pid_t process, const char *name);

/* True if `signal` is in a mask of /proc/PID/status: "SigBlk", "SigIgn" or "SigCgt". */
bool signal_is_in_mask(pid_t process, const char *mask, int signal);

#endif
