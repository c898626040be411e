/* The driver statuses that a plan may name, with the runtime's name for each. */
#ifndef CUFAULT_COMMON_CALLS_STATUSES_H
#define CUFAULT_COMMON_CALLS_STATUSES_H

#include <stdbool.h>
#include <stddef.h>

enum {
    STATUS_OUT_OF_MEMORY = 2
};

struct status {
    int code;
    bool sticky; /* poisons the context on a real device */
    const char *driver_name;
    const char *runtime_name;
    const char *text;
};

extern const struct status statuses[];
extern const size_t status_count;

/* NULL for a code that is not listed. */
const struct status *status_by_code(int code);

#endif
