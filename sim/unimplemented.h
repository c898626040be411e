/* How the simulated device admits that it lacks something. */
#ifndef CUFAULT_SIM_UNIMPLEMENTED_H
#define CUFAULT_SIM_UNIMPLEMENTED_H

/*
 * Adds `name` to the file in $CUFAULT_SIM_LOG, which makes the run inconclusive, or else prints it.
 * Returns the status "not supported", which the driver and the runtime share.
 */
__attribute__((visibility("hidden"))) unsigned unimplemented(const char *name);

#endif
