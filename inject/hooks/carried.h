/*
 * Puts cufault's variables into the environment of a child, where the program has left them out.
 * The harness lists them in the run state. A child that is given another CUFAULT_STATE, even an
 * empty one, belongs to another run or to none, and is left alone.
 */
#ifndef CUFAULT_INJECT_HOOKS_CARRIED_H
#define CUFAULT_INJECT_HOOKS_CARRIED_H

#include <stddef.h>

/*
 * The bytes that carried_environment() needs, or 0 if `given` will do as it is. These two functions
 * allocate nothing and take no lock, so they are safe after vfork() and in a signal handler.
 */
size_t carried_size(char *const *given);

/* Builds the child's environment in `space`, which is aligned for pointers. */
char *const *carried_environment(char *const *given, void *space);

/*
 * For system() and popen(), which always pass this process's environment on: a shell command that
 * runs `command` with the variables. The caller frees it. NULL if `command` will do as it is.
 */
char *carried_command(const char *command);

#endif
