/*
 * Puts cufault's variables into the environment of a child, where the program has left them out.
 * The harness lists them in the run state. A child that is given another CUFAULT_STATE, even an
 * empty one, belongs to another run or to none, and is left alone.
 */
#ifndef CUFAULT_INJECT_INTERCEPT_CHILD_ENVIRONMENT_H
#define CUFAULT_INJECT_INTERCEPT_CHILD_ENVIRONMENT_H

#include <stddef.h>

/*
 * The bytes that child_environment_build() needs, or 0 if `given` will do as it is. These two
 * functions allocate nothing and take no lock, so they are safe after vfork() and in a signal
 * handler.
 */
size_t child_environment_size(char *const *given);

/* Builds the child's environment in `space`, which is aligned for pointers. */
char *const *child_environment_build(char *const *given, void *space);

/*
 * For system() and popen(), which always pass this process's environment on: a shell command that
 * runs `command` with the variables. The caller frees it. NULL if `command` will do as it is.
 */
char *child_environment_command(const char *command);

#endif
