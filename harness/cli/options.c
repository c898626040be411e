#include "harness/cli/options.h"

#include <sys/stat.h>

#include "harness/util/escape.h"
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

/* An option as it was typed. */
struct typed_option {
    const char *name;  /* in its long form, with dashes */
    const char *value; /* NULL unless it is in the same word */
};

static struct typed_option split_option(const char *word)
{
    static const struct {
        char letter;
        const char *name;
    } short_forms[] = {{'j', "--jobs"}, {'o', "--out"}};
    const char *name = copy_text(word, strcspn(word, "="));
    const char *equals = strchr(word, '=');

    /* Someone who types -json has left out a dash, and does not ask for `son` jobs. */
    bool lacks_dash = is_listed(REPORT_OPTIONS " jobs out", name + 1);
    for (size_t i = 0; i < COUNT_OF(short_forms) && !lacks_dash; i++)
        if (word[1] == short_forms[i].letter)
            return (struct typed_option){short_forms[i].name,
                                         word[2] ? word + 2 + (word[2] == '=') : NULL};
    return (struct typed_option){name, equals ? equals + 1 : NULL};
}

/* Leaves `*word` at the last word that the option takes. */
static bool parse_option(const char *const **word, const struct syntax *syntax,
                         struct options *options, struct error *error)
{
    struct typed_option typed = split_option(**word);
    const char *name = typed.name;
    const char *value = "true";

    if (!check_name(name, syntax, options, error))
        return false;
    if (is_flag(name + 2) && typed.value)
        return FAIL(error, EXIT_USAGE, "%s takes no value", name);
    if (!is_flag(name + 2))
        value = typed.value ? typed.value : *++*word;
    if (!value || !*value || (!typed.value && starts_with(value, "--")))
        return FAIL(error, EXIT_USAGE, "%s needs a value", name);

    struct node *node = node_scalar(value);
    node->place = format("cufault: %s", name);
    node_set(options->settings, name + 2, node);
    return true;
}

static bool has_separator(const char *const *words)
{
    while (*words && !same(*words, "--"))
        words++;
    return *words != NULL;
}

/* Tells a plan from the first word of a command, on a line that has no `--` to do so. */
static bool is_plan(const char *word)
{
    const char *suffix = strrchr(word, '.');
    const struct node *node;
    struct stat info;

    if (same(word, "-") || same_word(suffix, ".yaml") || same_word(suffix, ".yml") ||
        same_word(suffix, ".json") || starts_with(word, "/dev/"))
        return true;
    return stat(word, &info) == 0 && S_ISREG(info.st_mode) &&
           node_load("plan", word, &node, &(struct error){0}) && node->type == NODE_MAP;
}

/* Shows the whole line as it should be, if the command starts at `start`. */
static bool refuse_bare_command(const struct command_line *line, const struct syntax *syntax,
                                const char *const *start, struct error *error)
{
    text_list words = {0};

    PUSH(words, line->self);
    PUSH(words, syntax->name);
    for (const char *const *word = line->words; *word; word++) {
        if (word == start)
            PUSH(words, "--");
        PUSH(words, *word);
    }
    PUSH(words, NULL);
    return FAIL(error, EXIT_USAGE, "put '--' before the command:\n  %s", shell_line(words.items));
}

static bool parse_operand(const struct command_line *line, const char *const *word,
                          const struct syntax *syntax, struct options *options, struct error *error)
{
    if (!syntax->operands && !has_separator(word) && (options->files.count || !is_plan(*word)))
        return refuse_bare_command(line, syntax, word, error);
    if (!syntax->operands && options->files.count)
        return FAIL(error, EXIT_USAGE, "unexpected '%s'; put '--' before the command: %s", *word,
                    syntax->usage);
    if (same(*word, "-") && list_has(&options->files, *word))
        return FAIL(error, EXIT_USAGE, "- is given twice");
    PUSH(options->files, *word);
    return true;
}

bool options_parse(const struct command_line *line, const struct syntax *syntax,
                   struct options *options, struct error *error)
{
    const char *const *words = line->words;

    *options = (struct options){.settings = node_new(NODE_MAP)};
    for (; *words && !same(*words, "--"); words++) {
        bool is_option = **words == '-' && !same(*words, "-");

        if (is_option ? !parse_option(&words, syntax, options, error)
                      : !parse_operand(line, words, syntax, options, error))
            return false;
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

static bool read_option(struct options *options, struct field map, size_t index,
                        const text_list *known)
{
    const struct node *key = map.node->keys.items[index];
    const char *name = find_word(key->text, known);
    struct field value = {key->text, map.node->items.items[index], map.error};
    bool is_on = true;

    if (!name)
        return FAIL_AT(map.error, key->place, "'%s' is not an option here%s", key->text,
                       suggest(key->text, known, NULL));

    /* A suite may have both no-fork and no_fork, and then the first holds. */
    bool has_two_spellings = strchr(name, '-') != NULL;
    if ((!has_two_spellings && !check_key_is_single(map, key)) ||
        (is_flag(name) && !read_flag(value, &is_on)))
        return false;
    if (!node_get(options->settings, name))
        node_set(options->settings, name, is_on ? value.node : &turned_off);
    return true;
}

bool options_read(struct options *options, struct field map, const char *names)
{
    text_list known = split(names, ' ');

    if (!map.node)
        return true;
    if (map.node->type != NODE_MAP)
        return refuse(map, "a mapping such as {timeout: 30s}");

    /* The first to set an option holds, so the mapping's own keys go before the merged ones. */
    for (int merged = false; merged <= true; merged++)
        for (size_t i = 0; i < map.node->keys.count; i++)
            if (map.node->keys.items[i]->is_merged == merged &&
                !read_option(options, map, i, &known))
                return false;
    return true;
}

void options_inherit(struct options *options, const struct options *others, const char *names)
{
    text_list list = split(names, ' ');

    FOR_EACH (name, list) {
        const struct node *value = node_get(others->settings, *name);

        /* Each case gets a copy, since a percentage may come to another size in each. */
        if (value && !node_get(options->settings, *name))
            node_set(options->settings, *name, value == &turned_off ? value : node_copy(value));
    }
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
    const struct node *settings = options->settings;

    if (options_has(options, "no-baseline"))
        settings = node_with(settings, "baseline", node_with(NULL, "run", node_scalar("false")));
    return plan_apply_settings(plan, settings, error) && plan_check_events(plan, error);
}
