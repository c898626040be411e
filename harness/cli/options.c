#include "harness/cli/options.h"

#include <string.h>
#include <sys/stat.h>

#include "harness/campaign/runner.h"
#include "harness/campaign/workers.h"
#include "harness/util/files.h"
#include "harness/util/spelling.h"

static const char shared[] =
    "--backend --json --out --timeout --seed --iteration --jobs --no-baseline --no-cache";
static const char flags[] = "--no-baseline --no-cache --no-fork --all --resume --gdb";
static const char reserved[] = "--junit --html --shard";

static bool check_name(const char *name, const struct syntax *syntax, text_list *seen,
                       struct error *error)
{
    text_list known_names = split(format("%s %s", shared, syntax->own_options), ' ');
    text_list reserved_names = split(reserved, ' ');

    if (list_has(&reserved_names, name))
        return FAIL(error, EXIT_USAGE, "%s is not supported by this version of cufault", name);
    if (!list_has(&known_names, name) && same(name, "--cap"))
        return FAIL(error, EXIT_USAGE, "this command sets the cap itself: %s", syntax->usage);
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
    else if (same(name, "--no-baseline"))
        node_set(options->settings, "baseline", node_with(NULL, "run", node_scalar("false")));
    else if (same(name, "--no-cache"))
        node_set(options->settings, "no_cache", node);
    else
        node_set(options->settings, name + strlen("--"), node);
}

/* Leaves `*word` at the last word that the option takes. */
static bool parse_option(const char *const **word, const struct syntax *syntax,
                         struct options *options, text_list *seen, struct error *error)
{
    const char *name = copy_text(**word, strcspn(**word, "="));
    const char *equals = strchr(**word, '=');
    text_list flag_names = split(flags, ' ');

    if (!check_name(name, syntax, seen, error))
        return false;
    if (list_has(&flag_names, name)) {
        store(options, name, "true");
        return !equals || FAIL(error, EXIT_USAGE, "%s takes no value", name);
    }

    const char *value = equals ? equals + 1 : *++*word;
    if (!value || !*value || (!equals && starts_with(value, "--")))
        return FAIL(error, EXIT_USAGE, "%s needs a value", name);
    store(options, name, value);
    return true;
}

static bool same_file(const char *one, const char *other)
{
    struct stat a;
    struct stat b;

    return other && stat(one, &a) == 0 && stat(other, &b) == 0 && S_ISREG(a.st_mode) &&
           a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

/* Before the runs, which may take long. */
static bool check_json_path(const struct options *options, struct error *error)
{
    const char *path = options->json;

    if (!path)
        return true;
    if (same(path, "-"))
        return FAIL(error, EXIT_USAGE, "--json needs a file: standard output is the program's");
    if (same_file(path, options->plan) || same_file(path, options->command[0]))
        return FAIL(error, EXIT_USAGE, "--json would overwrite %s, which this run needs", path);
    return check_writable(path, error);
}

bool options_parse(const char *const *words, const struct syntax *syntax, struct options *options,
                   struct error *error)
{
    text_list seen = {0};

    *options = (struct options){.out = DEFAULT_OUT, .jobs = 1, .settings = node_new(NODE_MAP)};
    for (; *words && !same(*words, "--"); words++) {
        if (**words == '-') {
            if (!parse_option(&words, syntax, options, &seen, error))
                return false;
        } else if (options->plan) {
            return FAIL(error, EXIT_USAGE, "unexpected '%s'; put '--' before the command: %s",
                        *words, syntax->usage);
        } else {
            options->plan = *words;
        }
    }
    if (!*words || !words[1])
        return FAIL(error, EXIT_USAGE, "no command to run: %s", syntax->usage);
    options->command = words + 1;
    return read_int(options_field(options, "jobs", error), 1, MAX_WORKERS, &options->jobs);
}

struct field options_field(const struct options *options, const char *name, struct error *error)
{
    return field_of((struct field){"options", options->settings, error}, name);
}

bool options_has(const struct options *options, const char *name)
{
    return node_get(options->settings, name) != NULL;
}

bool options_load_plan(const struct options *options, struct plan *plan, struct error *error)
{
    plan_default(plan);
    return (!options->plan || plan_load(options->plan, plan, error)) &&
           plan_apply_settings(plan, options->settings, error) && check_json_path(options, error);
}

bool options_check_cap(const struct plan *plan, struct error *error)
{
    return plan->memory.mode != MODE_OCCUPY || plan->memory.cap.bytes ||
           FAIL_AT(error, node_get(plan->node, "memory")->place,
                   "'mode: occupy' needs a 'cap' beside it, or --cap");
}
