/* The harness has one way to fail: fill in a `struct error` and return false. */
#ifndef CUFAULT_HARNESS_UTIL_ERROR_H
#define CUFAULT_HARNESS_UTIL_ERROR_H

#include "harness/util/exit_status.h"
#include "harness/util/text.h"

struct error {
    enum exit_status status;
    const char *place; /* It is "file:line:column", or NULL. */
    const char *message;
    int signal; /* If this signal interrupted the work, the harness dies of it after cleaning up. */
};

static inline bool set_error(struct error *error, enum exit_status status, const char *place,
                             const char *message)
{
    *error = (struct error){status, place, message, 0};
    return false;
}

/* Both give false, for the caller to return. The message is a printf format, in which %m works. */
#define FAIL(error, status, ...) set_error(error, status, NULL, format(__VA_ARGS__))
#define FAIL_AT(error, place, ...) set_error(error, EXIT_USAGE, place, format(__VA_ARGS__))

#endif
