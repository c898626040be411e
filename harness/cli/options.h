/* The words of the commands that run a program. */
#ifndef CUFAULT_HARNESS_CLI_OPTIONS_H
#define CUFAULT_HARNESS_CLI_OPTIONS_H

#include "harness/plan/plan.h"

struct syntax {
    const char *usage;
    const char *own_options; /* beside the shared ones, space-separated */
};

struct options {
    const char *plan; /* may be NULL */
    const char *json, *out;
    int jobs;
    struct node *settings; /* the other options, under their names without the dashes */
    const char *const *command;
};

bool options_parse(const char *const *words, const struct syntax *syntax, struct options *options,
                   struct error *error);

/* By their names without the dashes. */
struct field options_field(const struct options *options, const char *name, struct error *error);
bool options_has(const struct options *options, const char *name);

/* The plan, or the defaults, with the options applied. */
bool options_load_plan(const struct options *options, struct plan *plan, struct error *error);

/* For the commands that do not set a cap themselves. */
bool options_check_cap(const struct plan *plan, struct error *error);

#endif
