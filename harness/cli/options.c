#include "harness/cli/options.h"

#include "harness/util/spelling.h"

/* A case may turn off a flag that its suite has on. */
static const struct node turned_off = {NODE_SCALAR, .text = "false"};

static bool is_listed(const char *names, const char *name)
{
    text_list list = split(names, ' ');
    return list_has(&list, name);
}

static bool is_flag(const char *name)
{
    return is_listed("no-baseline no-cache no-fork all resume gdb list partial", name);
}

static bool check_name(const char *word, const struct syntax *syntax, const struct options *options,
                       struct error *error)
{
    text_list known = split(syntax->options, ' ');

    FOR_EACH (name, known)
        *name = format("--%s", *name);
    if (list_has(&known, word))
        return !options_has(options, word + 2) ||
               FAIL(error, EXIT_USAGE, "%s is given twice", word);
    if (same(word, "--cap") && !syntax->operands)
        return FAIL(error, EXIT_USAGE, "this command sets the cap itself: %s", syntax->usage);
    if (same(word, "--shard"))
        return FAIL(error, EXIT_USAGE, "--shard only splits a sweep, a stress or a suite");
    return FAIL(
        error, EXIT_USAGE, "unknown option '%s'%s", word,
        suggest(word, &known, syntax->operands ? NULL : "the program's own options go after '--'"));
}

/* Leaves `*word` at the last word that the option takes. */
static bool parse_option(const char *const **word, const struct syntax *syntax,
                         struct options *options, struct error *error)
{
    const char *name = copy_text(**word, strcspn(**word, "="));
    const char *equals = strchr(**word, '=');
    const char *value = "true";

    if (!check_name(name, syntax, options, error))
        return false;
    if (is_flag(name + 2) && equals)
        return FAIL(error, EXIT_USAGE, "%s takes no value", name);
    if (!is_flag(name + 2))
        value = equals ? equals + 1 : *++*word;
    if (!value || !*value || (!equals && starts_with(value, "--")))
        return FAIL(error, EXIT_USAGE, "%s needs a value", name);

    struct node *node = node_scalar(value);
    node->place = format("cufault: %s", name);
    node_set(options->settings, name + 2, node);
    return true;
}

bool options_parse(const char *const *words, const struct syntax *syntax, struct options *options,
                   struct error *error)
{
    *options = (struct options){.settings = node_new(NODE_MAP)};
    for (; *words && !same(*words, "--"); words++) {
        if (**words == '-') {
            if (!parse_option(&words, syntax, options, error))
                return false;
        } else if (options->files.count && !syntax->operands) {
            return FAIL(error, EXIT_USAGE, "unexpected '%s'; put '--' before the command: %s",
                        *words, syntax->usage);
        } else {
            PUSH(options->files, *words);
        }
    }
    if (syntax->operands && *words)
        return FAIL(error, EXIT_USAGE, "this command runs no program of its own: %s",
                    syntax->usage);
    if (syntax->operands)
        return !*syntax->operands == !options->files.count ||
               FAIL(error, EXIT_USAGE, "this command takes %s: %s",
                    *syntax->operands ? syntax->operands : "only options", syntax->usage);
    options->command = *words ? words + 1 : words;
    return *options->command || FAIL(error, EXIT_USAGE, "no command to run: %s", syntax->usage);
}

static const char *replaced(const char *text, char old, char new)
{
    char *copy = format("%s", text);

    for (char *c = copy; (c = strchr(c, old));)
        *c = new;
    return copy;
}

bool options_read(struct options *options, struct field map, const char *names)
{
    text_list known = split(names, ' ');

    if (map.node && map.node->type != NODE_MAP)
        return refuse(map, "a mapping such as {timeout: 30s}");
    for (size_t i = 0; map.node && i < map.node->keys.count; i++) {
        const struct node *key = map.node->keys.items[i];
        const char *name = replaced(key->text, '_', '-');
        struct field value = {key->text, map.node->items.items[i], map.error};
        bool is_on = true;

        if (!list_has(&known, name))
            return FAIL_AT(map.error, key->place, "'%s' is not an option here%s", key->text,
                           suggest(name, &known, NULL));
        if (is_flag(name) && !read_flag(value, &is_on))
            return false;
        if (!node_get(options->settings, name))
            node_set(options->settings, name, is_on ? value.node : &turned_off);
    }
    return true;
}

void options_inherit(struct options *options, const struct options *others, const char *names)
{
    text_list list = split(names, ' ');

    FOR_EACH (name, list)
        if (!node_get(options->settings, *name))
            node_set(options->settings, *name, node_get(others->settings, *name));
}

struct field options_field(const struct options *options, const char *name, struct error *error)
{
    return field_of((struct field){"options", options->settings, error}, name);
}

bool options_has(const struct options *options, const char *name)
{
    const struct node *value = node_get(options->settings, name);
    return value && value != &turned_off;
}

const char *options_text(const struct options *options, const char *name, const char *absent)
{
    return options_has(options, name) ? node_get(options->settings, name)->text : absent;
}

bool options_read_shard(const struct options *options, struct shard *shard, struct error *error)
{
    struct field field = options_field(options, "shard", error);
    text_list parts = split(options_text(options, "shard", ""), '/');

    *shard = (struct shard){0};
    return !field.node ||
           (parts.count == 2 && !strchr(strchr(field.node->text, '/') + 1, '/') &&
            read_number((struct field){"", node_scalar(parts.items[1]), error}, 1, MAX_SHARDS,
                        &shard->count) &&
            read_number((struct field){"", node_scalar(parts.items[0]), error}, 1, shard->count,
                        &shard->index)) ||
           refuse(field,
                  format("I/N, such as 1/3, with I from 1 to N and N at most %d", MAX_SHARDS));
}

bool options_apply(const struct options *options, struct plan *plan, struct error *error)
{
    struct node *settings =
        node_with(options->settings, "no_cache", node_get(options->settings, "no-cache"));

    if (options_has(options, "no-baseline"))
        node_set(settings, "baseline", node_with(NULL, "run", node_scalar("false")));
    return plan_apply_settings(plan, settings, error) && plan_check_events(plan, error);
}
