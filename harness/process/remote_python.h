/* Reads the Python frames of a stopped thread in another process. */
#ifndef CUFAULT_HARNESS_PROCESS_REMOTE_PYTHON_H
#define CUFAULT_HARNESS_PROCESS_REMOTE_PYTHON_H

#include <sys/types.h>

#include "common/state/journal.h"
#include "harness/symbols/stack.h"

/* Appends them, innermost first. Only a thread that has called CUDA from Python has any. */
void remote_python_frames(const struct journal_header *journal, pid_t process, pid_t thread,
                          frame_list *frames);

#endif
