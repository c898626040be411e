/* The subcommands. Each gets the words after its name, and sets the exit status. */
#ifndef CUFAULT_HARNESS_CLI_COMMANDS_H
#define CUFAULT_HARNESS_CLI_COMMANDS_H

#include "harness/util/error.h"

struct command_line {
    const char *self;

    const char *const *words; /* ends with NULL */
};

extern const char usage[];

struct mode;

bool command_mode(const struct mode *mode, const struct command_line *line,
                  enum exit_status *status, struct error *error);
bool command_suite(const struct command_line *line, enum exit_status *status, struct error *error);
bool command_merge(const struct command_line *line, enum exit_status *status, struct error *error);
bool command_doctor(const struct command_line *line, enum exit_status *status, struct error *error);
bool command_check(const struct command_line *line, enum exit_status *status, struct error *error);
bool command_calls(const struct command_line *line, enum exit_status *status, struct error *error);

#endif
