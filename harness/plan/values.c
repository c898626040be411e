#include "harness/plan/values.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdlib.h>

#include "common/clock.h"
#include "harness/util/spelling.h"

struct unit {
    const char *names; /* space-separated; the first is the one to suggest */
    uint64_t scale;
};

struct quantity {
    const char *wanted;
    const struct unit *units;
    size_t unit_count;
    uint64_t bare_scale; /* of a number with no unit */
    bool has_terms;      /* It may be a sum, as in 1m30s. */
};

static const struct unit size_units[] = {
    {"B byte bytes", 1},
    {"KiB K KB Ki", UINT64_C(1) << 10},
    {"MiB M MB Mi", UINT64_C(1) << 20},
    {"GiB G GB Gi", UINT64_C(1) << 30},
    {"TiB T TB Ti", UINT64_C(1) << 40},
    {"PiB P PB Pi", UINT64_C(1) << 50},
};

static const struct unit time_units[] = {
    {"us", MICROSECOND},
    {"ms", MILLISECOND},
    {"s sec secs second seconds", SECOND},
    {"m min mins minute minutes", 60 * SECOND},
    {"h hr hrs hour hours", 3600 * SECOND},
};

static const struct quantity sizes = {"a size such as 512MiB", size_units, COUNT_OF(size_units), 1,
                                      false};
static const struct quantity durations = {"a duration such as 30s", time_units,
                                          COUNT_OF(time_units), SECOND, true};

bool refuse(struct field field, const char *wanted)
{
    static const char *const nouns[] = {
        [NODE_NULL] = "empty", [NODE_LIST] = "a list", [NODE_MAP] = "a mapping"};
    const struct node *node = field.node;

    return FAIL_AT(field.error, node->place, "'%s' must be %s, not %s", field.key, wanted,
                   node->type == NODE_SCALAR ? format("'%s'", node->text) : nouns[node->type]);
}

const char *scalar_of(struct field field)
{
    return field.node->type == NODE_SCALAR ? field.node->text : "";
}

struct field field_of(struct field map, const char *key)
{
    return (struct field){key, node_get(map.node, key), map.error};
}

field_list items_of(struct field field)
{
    field_list items = {0};

    if (field.node && field.node->type == NODE_LIST) {
        FOR_EACH (item, field.node->items)
            PUSH(items, (struct field){field.key, *item, field.error});
    } else if (field.node) {
        PUSH(items, field);
    }
    return items;
}

bool check_not_empty(struct field field)
{
    return !field.node || field.node->type != NODE_LIST || field.node->items.count ||
           FAIL_AT(field.error, field.node->place, "'%s' is an empty list", field.key);
}

bool check_list(struct field field, const char *noun)
{
    return !field.node || field.node->type == NODE_LIST ||
           refuse(field, format("a list of %s, each starting with '- '", noun));
}

bool read_text(struct field field, const char **text)
{
    if (!field.node)
        return true;
    *text = scalar_of(field);
    return **text || refuse(field, "text");
}

bool read_texts(struct field field, text_list *texts)
{
    field_list items = items_of(field);
    const char *text = NULL;

    FOR_EACH (item, items) {
        if (!read_text(*item, &text))
            return false;
        PUSH(*texts, text);
    }
    return check_not_empty(field);
}

bool read_words(struct field field, text_list *words)
{
    if (field.node->type != NODE_LIST || !field.node->items.count)
        return refuse(field, "a list of words, such as [./app, --size, 3]");
    FOR_EACH (item, field.node->items) {
        if ((*item)->type != NODE_SCALAR || (item == field.node->items.items && !*(*item)->text))
            return refuse((struct field){field.key, *item, field.error}, "a list of words");
        PUSH(*words, (*item)->text);
    }
    return true;
}

static bool is_one_of(const char *word, const char *words)
{
    text_list list = split(words, ' ');

    FOR_EACH (item, list)
        if (strcasecmp(*item, word) == 0)
            return true;
    return false;
}

bool read_flag(struct field field, bool *flag)
{
    if (!field.node)
        return true;
    *flag = is_one_of(scalar_of(field), "true yes on");
    if (!*flag && !is_one_of(scalar_of(field), "false no off"))
        return refuse(field, "true or false");
    node_respell(field.node, *flag ? "true" : "false");
    return true;
}

bool read_number(struct field field, uint64_t least, uint64_t most, uint64_t *number)
{
    if (!field.node)
        return true;

    const char *text = scalar_of(field);
    char *end;
    errno = 0;
    *number = strtoull(text, &end, strncasecmp(text, "0x", 2) == 0 ? 16 : 10);
    if (isdigit((unsigned char)*text) && !*end && !errno && *number >= least && *number <= most) {
        node_respell(field.node, format("%" PRIu64, *number));
        return true;
    }
    bool too_large = *text != '-' && (errno || *number > most);
    if (most >= INT32_MAX && !too_large)
        return refuse(field, format("a whole number, %" PRIu64 " or more", least));
    return refuse(field, format("a whole number from %" PRIu64 " to %" PRIu64, least, most));
}

bool read_int(struct field field, int least, int most, int *number)
{
    uint64_t value = (uint64_t)*number;
    bool read = read_number(field, (uint64_t)least, (uint64_t)most, &value);

    *number = (int)value;
    return read;
}

bool read_probability(struct field field, double *probability)
{
    char *end;

    if (!field.node)
        return true;
    *probability = strtod(scalar_of(field), &end);
    return (!*end && *probability > 0 && *probability <= 1) ||
           refuse(field, "a number above 0 and at most 1");
}

bool read_tolerance(struct field field, double *tolerance)
{
    if (!field.node)
        return true;

    const char *text = scalar_of(field);
    char *end;
    *tolerance = strtod(text, &end);
    return (end > text && !*end && isfinite(*tolerance) && *tolerance >= 0) ||
           refuse(field, "a number, 0 or more, such as 1e-4");
}

static bool read_unit(struct field field, const struct quantity *quantity, const char *name,
                      uint64_t *scale)
{
    text_list names = {0};

    *scale = quantity->bare_scale;
    for (size_t i = 0; *name && i < quantity->unit_count; i++) {
        *scale = quantity->units[i].scale;
        if (is_one_of(name, quantity->units[i].names))
            return true;
        PUSH(names, split(quantity->units[i].names, ' ').items[0]);
    }
    return !*name || FAIL_AT(field.error, field.node->place, "unknown unit '%s' in '%s'%s", name,
                             field.key, suggest(name, &names, NULL));
}

/* A number and its unit. */
struct term {
    long double number; /* This type holds every 64-bit integer exactly. */
    uint64_t scale;
    bool has_unit;
};

/* Moves `*rest` past the term. */
static bool read_term(struct field field, const struct quantity *quantity, const char **rest,
                      struct term *term)
{
    size_t digits = strspn(*rest, "0123456789.");
    const char *unit = *rest + digits + strspn(*rest + digits, " ");
    size_t letters = quantity->has_terms ? strcspn(unit, "0123456789 ") : strlen(unit);
    char *end;

    term->number = strtold(copy_text(*rest, digits), &end);
    term->has_unit = letters > 0;
    if (!digits || *end || (*unit && !isalpha((unsigned char)*unit)))
        return refuse(field, quantity->wanted);
    *rest = unit + letters + strspn(unit + letters, " ");
    return read_unit(field, quantity, copy_text(unit, letters), &term->scale);
}

/* The usual spelling has the largest unit that gives a whole number. */
static void respell_quantity(struct field field, const struct quantity *quantity, uint64_t value)
{
    for (size_t i = quantity->unit_count; value && i-- > 0;) {
        const struct unit *unit = &quantity->units[i];

        if (value % unit->scale == 0) {
            node_respell(field.node, format("%" PRIu64 "%.*s", value / unit->scale,
                                            (int)strcspn(unit->names, " "), unit->names));
            return;
        }
    }
}

static bool read_quantity(struct field field, const struct quantity *quantity, uint64_t *result)
{
    const char *rest = scalar_of(field);
    struct term term = {0};
    long double value = 0;

    do {
        uint64_t previous = term.scale;

        if (!read_term(field, quantity, &rest, &term))
            return false;
        if (previous && (!term.has_unit || term.scale >= previous))
            return refuse(field, "a duration such as 1m30s, with its units from the largest down");
        value += term.number * (long double)term.scale;
    } while (*rest);
    if (value >= 0x1p63L)
        return FAIL_AT(field.error, field.node->place, "'%s' is too large for '%s'",
                       field.node->text, field.key);
    *result = (uint64_t)(value + 0.5L);
    if (term.scale == 1 && (long double)*result != value)
        return refuse(field, "a whole number of bytes");
    respell_quantity(field, quantity, *result);
    return true;
}

bool read_size(struct field field, uint64_t *bytes)
{
    return !field.node || read_quantity(field, &sizes, bytes);
}

bool read_duration(struct field field, uint64_t *nanoseconds)
{
    return !field.node || (read_quantity(field, &durations, nanoseconds) &&
                           (*nanoseconds || refuse(field, "longer than zero")));
}

bool has_a_unit(const char *text)
{
    return isdigit((unsigned char)*text) && text[strspn(text, "0123456789.")];
}

bool read_choice(struct field field, const char *const *names, unsigned *choice)
{
    text_list words = {0};

    if (!field.node)
        return true;
    for (unsigned i = 0; names[i]; i++) {
        if (same_word(names[i], scalar_of(field))) {
            node_respell(field.node, names[i]);
            *choice = i;
            return true;
        }
        PUSH(words, names[i]);
    }
    if (field.node->type != NODE_SCALAR)
        return refuse(field, format("one of %s", join(&words, ", ")));
    return FAIL_AT(field.error, field.node->place, "unknown value '%s' for '%s'%s",
                   field.node->text, field.key, suggest(field.node->text, &words, NULL));
}

bool read_choices(struct field field, const char *const *names, unsigned *choices)
{
    field_list items = items_of(field);
    unsigned choice = 0;

    FOR_EACH (item, items) {
        if (!read_choice(*item, names, &choice))
            return false;
        *choices |= 1U << choice;
    }
    return check_not_empty(field);
}

bool require(struct field map, const char *key, const char *purpose)
{
    return node_get(map.node, key) ||
           FAIL_AT(map.error, map.node->place, "'%s' is missing here: %s", key, purpose);
}

bool read_version(struct field root, int known)
{
    struct field field = field_of(root, "version");
    int version = known;

    return read_int(field, 1, INT32_MAX, &version) &&
           (version == known || FAIL_AT(field.error, field.node->place,
                                        "this %s has version %d, and this cufault reads version %d",
                                        root.key, version, known));
}

bool read_pattern(struct field field, struct pattern *pattern)
{
    if (!field.node)
        return true;
    pattern->place = field.node->place;
    return read_text(field, &pattern->text) && pattern_compile(pattern, field.error);
}

bool read_patterns(struct field field, pattern_list *patterns)
{
    field_list items = items_of(field);
    struct pattern pattern = {0};

    FOR_EACH (item, items) {
        if (!read_pattern(*item, &pattern))
            return false;
        PUSH(*patterns, pattern);
    }
    return check_not_empty(field);
}

/* The keys that head a list or a mapping. People leave them empty when they comment lines out. */
static const char sections[] =
    "faults memory changes frees expect env baseline pools accept stop options plan";

bool check_key_is_single(struct field map, const struct node *key)
{
    for (const struct node **other = map.node->keys.items; *other != key; other++)
        if (!key->is_merged && !(*other)->is_merged && same_word((*other)->text, key->text))
            return FAIL_AT(map.error, key->place, "duplicate key '%s'; it is also at %s", key->text,
                           (*other)->place);
    return true;
}

/* Prefers a mapping's own key to a merged one. Returns the number of keys if there is neither. */
static size_t index_of(const struct node *map, const char *name)
{
    size_t found = map->keys.count;

    for (size_t i = 0; i < map->keys.count; i++)
        if (same_word(map->keys.items[i]->text, name) &&
            (found == map->keys.count || !map->keys.items[i]->is_merged))
            found = i;
    return found;
}

/* Puts the keys into the spelling and order of `names`, and drops empty sections. */
static void normalize_keys(struct node *map, const text_list *names)
{
    const struct node written = *map;

    map->keys = map->items = (node_list){0};
    FOR_EACH (name, *names) {
        size_t i = index_of(&written, *name);

        if (i == written.keys.count ||
            (written.items.items[i]->type == NODE_NULL && is_one_of(*name, sections)))
            continue;
        node_respell(written.keys.items[i], *name);
        PUSH(map->keys, written.keys.items[i]);
        PUSH(map->items, written.items.items[i]);
    }
}

/* An editor finds the schema through `$schema`, and people define anchors under `x-` keys. */
static bool is_for_other_tools(const char *key)
{
    return same_word(key, "$schema") || starts_with(key, "x-") || starts_with(key, "X-");
}

static bool read_map(struct field field, const char *known, bool is_document)
{
    text_list names = split(known, ' ');

    if (!field.node)
        return true;
    if (field.node->type != NODE_MAP)
        return refuse(field, format("a mapping with keys such as '%s'", names.items[0]));
    FOR_EACH (key, field.node->keys) {
        const char *text = (*key)->text;

        if (is_document && is_for_other_tools(text))
            continue;
        if (!find_word(text, &names))
            return FAIL_AT(
                field.error, (*key)->place, "unknown key '%s' in '%s'%s", text, field.key,
                strchr(text, ':') ? "; put a space after the colon" : suggest(text, &names, NULL));
        if (!check_key_is_single(field, *key))
            return false;
    }
    normalize_keys((struct node *)field.node, &names);
    return true;
}

bool read_keys(struct field field, const char *known)
{
    return read_map(field, known, false);
}

bool read_document_keys(struct field root, const char *known, int version)
{
    if (!read_map(root, known, true))
        return false;
    if (!node_get(root.node, "version"))
        node_set((struct node *)root.node, "version", node_number((uint64_t)version));
    return true;
}
