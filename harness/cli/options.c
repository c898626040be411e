#include "harness/cli/options.h"

#include <string.h>

#include "harness/util/spelling.h"

#define RUN_USAGE "cufault run PLAN [OPTIONS] -- COMMAND..."

static const char known[] = "--backend --json --out --timeout --seed --no-baseline";
static const char reserved[] = "--junit --html --cap --iteration --jobs --shard";

static bool check_name(const char *name, text_list *seen, struct error *error)
{
    text_list known_names = split(known, ' ');
    text_list reserved_names = split(reserved, ' ');

    if (list_has(&reserved_names, name))
        return FAIL(error, EXIT_USAGE, "%s is not supported by this version of cufault", name);
    if (!list_has(&known_names, name))
        return FAIL(error, EXIT_USAGE, "unknown option '%s'%s", name,
                    suggest(name, &known_names, "the program's own options go after '--'"));
    if (list_has(seen, name))
        return FAIL(error, EXIT_USAGE, "%s is given twice", name);
    PUSH(*seen, name);
    return true;
}

static void store(struct options *options, const char *name, const char *value)
{
    struct node *node = node_scalar(value);

    node->place = format("cufault: %s", name);
    if (same(name, "--json"))
        options->json = value;
    else if (same(name, "--out"))
        options->out = value;
    else
        node_set(options->settings, name + strlen("--"), node);
}

/* Leaves `*word` at the last word that the option takes. */
static bool parse_option(const char *const **word, struct options *options, text_list *seen,
                         struct error *error)
{
    const char *name = copy_text(**word, strcspn(**word, "="));
    const char *equals = strchr(**word, '=');

    if (!check_name(name, seen, error))
        return false;
    if (same(name, "--no-baseline")) {
        struct node *baseline = node_new(NODE_MAP);
        node_set(baseline, "run", node_scalar("false"));
        node_set(options->settings, "baseline", baseline);
        return !equals || FAIL(error, EXIT_USAGE, "%s takes no value", name);
    }

    const char *value = equals ? equals + 1 : *++*word;
    if (!value || !*value || (!equals && starts_with(value, "--")))
        return FAIL(error, EXIT_USAGE, "%s needs a value", name);
    store(options, name, value);
    return true;
}

bool options_parse(const char *const *words, struct options *options, struct error *error)
{
    text_list seen = {0};

    options->settings = node_new(NODE_MAP);
    for (; *words && !same(*words, "--"); words++) {
        if (**words == '-') {
            if (!parse_option(&words, options, &seen, error))
                return false;
        } else if (options->plan) {
            return FAIL(error, EXIT_USAGE,
                        "unexpected '%s'; put '--' before the command: " RUN_USAGE, *words);
        } else {
            options->plan = *words;
        }
    }
    if (!*words || !words[1])
        return FAIL(error, EXIT_USAGE, "no command to run: " RUN_USAGE);
    if (!options->plan)
        return FAIL(error, EXIT_USAGE, "this version of cufault needs a plan: " RUN_USAGE);
    options->command = words + 1;
    return true;
}
