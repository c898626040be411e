/* The words of `cufault run`. */
#ifndef CUFAULT_HARNESS_CLI_OPTIONS_H
#define CUFAULT_HARNESS_CLI_OPTIONS_H

#include "harness/plan/node.h"

struct options {
    const char *plan;
    const char *json, *out;
    struct node *settings; /* the options that override plan keys, as those keys */
    const char *const *command;
};

bool options_parse(const char *const *words, struct options *options, struct error *error);

#endif
