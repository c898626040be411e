/* Follows a failure that is this thread's last error in the runtime, until the program reads it. */
#ifndef CUFAULT_INJECT_HOOKS_LAST_ERROR_H
#define CUFAULT_INJECT_HOOKS_LAST_ERROR_H

#include "inject/hooks/invocation.h"

/* Both are for calls of the driver. For the first the caller holds the recorder's lock. */
void last_error_on_failure(const struct invocation *call, int status);
void last_error_on_success(const struct invocation *call);

/* False if last_error_on_success() has nothing to note. */
bool last_error_is_followed(void);

/* After cudaGetLastError() or cudaPeekAtLastError() has returned `status`. */
void last_error_on_read(enum call_id read, int status);

#endif
