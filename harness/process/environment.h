/* The environment that puts the injector, and perhaps the simulated device, into a program. */
#ifndef CUFAULT_HARNESS_PROCESS_ENVIRONMENT_H
#define CUFAULT_HARNESS_PROCESS_ENVIRONMENT_H

#include "harness/state/state.h"

/* Saves the environment for the program, then adjusts the harness's own. Call this first. */
void environment_save(void);

/* Updates PWD in the saved environment, after the harness has changed its working folder. */
void environment_follow_folder(void);

/*
 * Builds the command's environment, which ends with NULL: the saved one, the plan's `env`, and
 * cufault's variables. `devices` replaces CUDA_VISIBLE_DEVICES unless it is NULL. The run state
 * gets a list of the variables that the injector must carry into a child with an environment of its
 * own.
 */
bool environment_build(const struct plan *plan, const struct state *state, const char *devices,
                       text_list *environment, struct error *error);

/* Builds an environment with no injector, to which cufault adds only these assignments. */
text_list environment_with(const struct plan *plan, const text_list *variables);

/* Finds the absolute path of a file in the folder of cufault's libraries. */
bool find_installed(const char *name, const char **found, struct error *error);

/* Returns CUDA_VISIBLE_DEVICES as the user has set it for the command, or NULL. */
const char *environment_devices(const struct plan *plan);

#endif
