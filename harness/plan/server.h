/* A plan's `ready`, `drive` and `stop`: how to use a command that does not end by itself. */
#ifndef CUFAULT_HARNESS_PLAN_SERVER_H
#define CUFAULT_HARNESS_PLAN_SERVER_H

#include "harness/plan/values.h"

struct server {
    struct pattern ready;     /* its text is NULL if the command is no server */
    const char *const *drive; /* ends with NULL; NULL for none */
    int stop_signal;
    const char *stop_name; /* such as "SIGTERM" */
    uint64_t settle_time;  /* how long its memory must be unchanged before that signal */
    uint64_t stop_timeout; /* the nanoseconds from that signal to SIGKILL */
};

bool read_server(struct field root, struct server *server);

#endif
