/*
 * A step of the build, which writes what follows from the table of options.
 *
 *   generate man|completion|schema INPUT OUTPUT   copies a file, and fills in its part
 *   generate check PLAN_SCHEMA PAGE...            fails if the schema or the manual lacks an option
 */
#include <ctype.h>

#include "common/calls/calls.h"
#include "harness/cli/options.h"
#include "harness/util/files.h"

static const char *replace(const char *text, const char *old, const char *new)
{
    const char *found = strstr(text, old);

    return found ? format("%.*s%s%s", (int)(found - text), text, new,
                          replace(found + strlen(old), old, new))
                 : text;
}

static const char *name_commands(unsigned commands, const char *separator)
{
    text_list names = {0};

    for (enum command command = 0; command < COMMAND_COUNT; command++)
        if (commands & 1U << command)
            PUSH(names, syntaxes[command].name);
    return join(&names, separator);
}

static const char *fill_man_page(const char *page)
{
    text_list usages = {0};
    text_list entries = {0};

    for (enum command command = 0; command < COMMAND_COUNT; command++)
        PUSH(usages, format("\\fB%s\\fR", usage_of(&syntaxes[command])));
    for (const struct option_row *row = option_rows; row < option_rows + OPTION_COUNT; row++)
        PUSH(entries,
             format(".TP\n\\fB%s\\fR\n%c%s.\n.br\nCommands: %s.", option_synopsis(row),
                    toupper(*row->help), row->help + 1, name_commands(row->commands, ", ")));
    page = replace(page, "@USAGES@", replace(join(&usages, "\n"), "-", "\\-"));
    return replace(page, "@OPTIONS@", replace(join(&entries, "\n"), "-", "\\-"));
}

static const char *fill_completion(const char *script)
{
    text_list options = {0};
    text_list values = {0};
    text_list classes = {0};

    for (enum command command = 0; command < COMMAND_COUNT; command++) {
        text_list names = {0};

        for (const struct option_row *row = option_rows; row < option_rows + OPTION_COUNT; row++)
            if (row->commands & 1U << command)
                PUSH(names, format("--%s", row->name));
        PUSH(options, format("[%s]='%s'", syntaxes[command].name, join(&names, " ")));
    }
    for (const struct option_row *row = option_rows; row < option_rows + OPTION_COUNT; row++) {
        const char *placeholder = option_types[row->type].placeholder;

        if (placeholder)
            PUSH(values, format("[--%s]='%s'", row->name, placeholder));
        if (placeholder && row->letter)
            PUSH(values, format("[-%c]='%s'", row->letter, placeholder));
    }
    for (enum call_class class = 0; class < CLASS_NONE; class ++)
        PUSH(classes, class_names[class]);
    script = replace(script, "[@OPTIONS@]=''", join(&options, "\n        "));
    script = replace(script, "[@VALUES@]=''", join(&values, "\n        "));
    script = replace(script, "@COMMANDS@", name_commands(~0U, " "));
    return replace(script, "@CLASSES@", join(&classes, " "));
}

/* The definition of `options` is the last one in the schema of suites, and is written anew. */
static const char *fill_schema(const char *schema)
{
    const char *start = strstr(schema, "\n    \"options\": {\n");
    text_list properties = {0};
    text_list aliases = {0};

    for (const struct option_row *row = option_rows; row < option_rows + OPTION_COUNT; row++) {
        if (!row->cases)
            continue;

        const char *type =
            format("{\"$ref\": \"plan.json#/$defs/%s\"}", option_types[row->type].schema);
        PUSH(properties, format("        \"%s\": %s", row->name, type));
        if (strchr(row->name, '-'))
            PUSH(aliases, format("        \"^%s$\": %s", replace(row->name, "-", "_"), type));
    }
    return format("%.*s\n    \"options\": {\n"
                  "      \"type\": [\"object\", \"null\"],\n"
                  "      \"additionalProperties\": false,\n"
                  "      \"patternProperties\": {\n%s\n      },\n"
                  "      \"properties\": {\n%s\n      }\n"
                  "    }\n  }\n}\n",
                  start ? (int)(start - schema) : 0, schema, join(&aliases, ",\n"),
                  join(&properties, ",\n"));
}

static bool mentions_option(const char *manual, const char *name)
{
    const char *word = format("--%s", name);

    for (const char *at = manual; (at = strstr(at, word)); at++)
        if (!isalnum((unsigned char)at[strlen(word)]) && at[strlen(word)] != '-')
            return true;
    return false;
}

static bool check_row(const struct option_row *row, const char *plan_schema, const char *manual,
                      struct error *error)
{
    text_list keys = split(row->plan_key ? replace(row->plan_key, "!", "") : "", '.');

    FOR_EACH (key, keys)
        if (!strstr(plan_schema, format("\"%s\":", *key)))
            return FAIL(error, EXIT_USAGE, "the schema of plans lacks '%s', which --%s sets", *key,
                        row->name);
    if (row->plan_key && !(row->identity & IDENTITY_LOGS))
        return FAIL(error, EXIT_USAGE, "--%s has a plan key, so it needs LOGS", row->name);
    if (row->cases && !option_types[row->type].schema)
        return FAIL(error, EXIT_USAGE, "the type of --%s needs a schema, for suites", row->name);
    return mentions_option(manual, row->name) ||
           FAIL(error, EXIT_USAGE, "no page in docs/ mentions --%s", row->name);
}

static bool read_source(const char *path, const char **text, struct error *error)
{
    size_t size;

    *text = read_file(path, INT32_MAX, &size);
    return *text || FAIL(error, EXIT_INTERNAL, "cannot read %s: %m", path);
}

static bool check(const char *plan_schema, char **pages, struct error *error)
{
    const char *manual = "";
    const char *page;

    for (; *pages; pages++) {
        if (!read_source(*pages, &page, error))
            return false;
        manual = format("%s%s", manual, page);
    }
    for (const struct option_row *row = option_rows; row < option_rows + OPTION_COUNT; row++)
        if (!check_row(row, plan_schema, manual, error))
            return false;
    return true;
}

static bool generate(const char *job, char **paths, struct error *error)
{
    const char *input;

    if (!read_source(paths[0], &input, error))
        return false;
    if (same(job, "check"))
        return check(input, paths + 1, error);
    if (same(job, "man"))
        return write_file(paths[1], fill_man_page(input), error);
    if (same(job, "completion"))
        return write_file(paths[1], fill_completion(input), error);
    return write_file(paths[1], fill_schema(input), error);
}

int main(int argc, char **argv)
{
    struct error error = {EXIT_USAGE, .message = "too few arguments"};

    if (argc >= 4 && generate(argv[1], argv + 2, &error))
        return EXIT_PASS;
    fprintf(stderr, "harness/cli/options.def: error: %s\n", error.message);
    return (int)error.status;
}
