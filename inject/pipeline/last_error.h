/* Follows a failure that is this thread's last error in the runtime, until the program reads it. */
#ifndef CUFAULT_INJECT_PIPELINE_LAST_ERROR_H
#define CUFAULT_INJECT_PIPELINE_LAST_ERROR_H

#include "inject/event/event.h"

/* These two are for calls of the driver. The first is called under the process's lock. */
void last_error_on_failure(const struct call_event *event, int status);
void last_error_on_success(const struct call_event *event);

/* False if last_error_on_success() has nothing to note. */
bool last_error_is_followed(void);

/* This comes after cudaGetLastError() or cudaPeekAtLastError() has returned `status`. */
void last_error_on_read(enum call_id read, int status);

#endif
