/* A plan's `ready`, `drive` and `stop`: how to use a command that does not end by itself. */
#ifndef CUFAULT_HARNESS_PLAN_SERVER_H
#define CUFAULT_HARNESS_PLAN_SERVER_H

#include "harness/plan/pattern.h"

struct server {
    struct pattern ready;     /* its text is NULL if the command is no server */
    const char *const *drive; /* ends with NULL; NULL for none */
    int stop_signal;
    uint64_t settling; /* for which its memory has to be still before that signal */
    uint64_t patience; /* from that signal to SIGKILL, in nanoseconds */
    const struct node *drive_node, *stop_node;
};

/* Reads those keys of a plan, or of the options, over what `server` has. */
bool read_server(struct field root, struct server *server);

/* Adds them to a plan's mapping. */
void write_server(struct node *root, const struct server *server);

#endif
