/* The subcommands. Each gets the words after its name, and sets the exit status. */
#ifndef CUFAULT_HARNESS_CLI_COMMANDS_H
#define CUFAULT_HARNESS_CLI_COMMANDS_H

#include "harness/util/error.h"

struct command_line {
    const char *self;
    const char *const *words; /* ends with NULL */
};

bool command_run(const struct command_line *line, enum exit_status *status, struct error *error);
bool command_squeeze(const struct command_line *line, enum exit_status *status,
                     struct error *error);
bool command_sweep(const struct command_line *line, enum exit_status *status, struct error *error);
bool command_stress(const struct command_line *line, enum exit_status *status, struct error *error);
bool command_check(const struct command_line *line, enum exit_status *status, struct error *error);
bool command_calls(const struct command_line *line, enum exit_status *status, struct error *error);

#endif
