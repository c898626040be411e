/*
 * Follows a busy thread instruction by instruction, to see which code it keeps coming back to. That
 * shows a loop around a call which the CUDA runtime answers by itself, and which no hook sees.
 */
#ifndef CUFAULT_HARNESS_INSPECT_TIGHT_LOOP_H
#define CUFAULT_HARNESS_INSPECT_TIGHT_LOOP_H

#include "harness/inspect/remote_stack.h"

/*
 * Returns the instructions that the thread runs again and again within some microseconds of its
 * work. Each is given as the frame of a call that returns to it. The calling thread must have
 * stopped the thread with ptrace, and the process must be killed afterwards.
 */
frame_list tight_loop_find(struct remote *remote, pid_t thread, uint64_t deadline);

#endif
