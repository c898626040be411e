/*
 * Tells a client that gave up on a silent server from one that got an error for an answer. The
 * client's own timeout would otherwise make a deadlock look like a clean error.
 */
#ifndef CUFAULT_HARNESS_PROCESS_SILENCE_H
#define CUFAULT_HARNESS_PROCESS_SILENCE_H

#include "harness/process/service.h"

/* Once the drive has ended: true if its exit code or its message says that it timed out. */
bool silence_was_reported(const struct service *service);

/* The sockets that the run's processes have open. */
uint64_t silence_count_sockets(const struct state *state);

/* Once the server has settled: true if the drive waited, failed, and was never disconnected. */
bool silence_left_a_connection(const struct service *service);

#endif
