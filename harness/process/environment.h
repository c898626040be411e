/* The environment that puts the injector, and perhaps the simulated device, into a program. */
#ifndef CUFAULT_HARNESS_PROCESS_ENVIRONMENT_H
#define CUFAULT_HARNESS_PROCESS_ENVIRONMENT_H

#include "harness/state/state.h"

/* Call it first. It keeps the environment for the program, then adjusts the harness's own. */
void environment_save(void);

/* After the harness has changed its working folder. */
void environment_follow_folder(void);

/*
 * The saved environment with the plan's `env` and cufault's variables, ending with NULL. `devices`
 * replaces CUDA_VISIBLE_DEVICES unless it is NULL. It also lists in the run state the variables
 * that the injector gives to a child with an environment of its own.
 */
bool environment_build(const struct plan *plan, const struct state *state, const char *devices,
                       text_list *environment, struct error *error);

/* The same with nothing of cufault's but these assignments. */
text_list environment_for_drive(const struct plan *plan, const text_list *variables);

/* The whole path of a file in the folder of cufault's libraries. */
bool find_installed(const char *name, const char **found, struct error *error);

/* CUDA_VISIBLE_DEVICES as the user has it for the command, or NULL. */
const char *environment_devices(const struct plan *plan);

/* The tenant's program, and an environment in which it sees the devices that the command will. */
bool environment_for_tenant(const struct plan *plan, const char **program, text_list *environment,
                            struct error *error);

#endif
