/* A command's options, from its words or from a suite. */
#ifndef CUFAULT_HARNESS_CLI_OPTIONS_H
#define CUFAULT_HARNESS_CLI_OPTIONS_H

#include "harness/cli/commands.h"
#include "harness/plan/plan.h"
#include "harness/report/shard.h"

/* Names of options are space-separated, and have no dashes in front. */
#define REPORT_OPTIONS "json junit html"
#define RUN_OPTIONS "backend timeout seed iteration jobs no-cache ready drive"

struct syntax {
    const char *name, *usage;
    const char *options;
    const char *operands; /* its files, or "" for none; NULL if it takes a plan and a command */
};

struct options {
    text_list files;            /* the plan, if any, or the operands */
    const char *const *command; /* NULL if the syntax has none */
    struct node *settings;      /* by name */
};

bool options_parse(const struct command_line *line, const struct syntax *syntax,
                   struct options *options, struct error *error);

/* Adds those of a suite's mapping that are not set yet. Each must be one of `names`. */
bool options_read(struct options *options, struct field map, const char *names);

/* The same from other options, passing over any that is not one of `names`. */
void options_inherit(struct options *options, const struct options *others, const char *names);

struct field options_field(const struct options *options, const char *name, struct error *error);
bool options_has(const struct options *options, const char *name);
const char *options_text(const struct options *options, const char *name, const char *absent);

/* Without its `campaign`. */
bool options_read_shard(const struct options *options, struct shard *shard, struct error *error);

/* Overrides what the plan says. */
bool options_apply(const struct options *options, struct plan *plan, struct error *error);

#endif
