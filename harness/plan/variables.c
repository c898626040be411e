#include "harness/plan/variables.h"

#include <ctype.h>
#include <stdlib.h>

#include "harness/util/escape.h"
#include "harness/util/secrets.h"

#define NO_WORD "''"

struct expansion expansion_of(const char *text)
{
    return (struct expansion){text, text, shell_quote(text)};
}

struct expansion expansion_join(struct expansion first, struct expansion second)
{
    if (same(first.shell, NO_WORD) || same(second.shell, NO_WORD))
        return same(first.shell, NO_WORD) ? second : first;
    return (struct expansion){format("%s%s", first.value, second.value),
                              format("%s%s", first.shown, second.shown),
                              format("%s%s", first.shell, second.shell)};
}

static const char *name_at(const char *text)
{
    size_t length = 0;

    while (isalnum((unsigned char)text[length]) || text[length] == '_')
        length++;
    return copy_text(text, length);
}

static const char *fallback_for(const char *name, const text_list *fallbacks)
{
    FOR_EACH (assignment, *fallbacks)
        if (starts_with(*assignment, format("%s=", name)))
            return *assignment + strlen(name) + 1;
    return NULL;
}

/* `*rest` is at the dollar sign, and is moved past the closing brace. */
static bool expand_one(struct field field, const text_list *fallbacks, const char **rest,
                       struct expansion *result)
{
    const char *name = name_at(*rest + 2);
    const char *end = *rest + 2 + strlen(name);
    const char *brace = strchr(end, '}');

    if (!*name || !brace || (brace != end && !starts_with(end, ":-")) ||
        memchr(end, '{', (size_t)(brace - end)))
        return FAIL_AT(
            field.error, field.node->place,
            "write ${NAME} or ${NAME:-DEFAULT} for a variable, or $${ to leave it to the program");

    const char *reference = copy_text(*rest, (size_t)(brace + 1 - *rest));
    const char *value = getenv(name);
    const char *fallback = fallback_for(name, fallbacks);
    if (!fallback && brace != end)
        fallback = copy_text(end + 2, (size_t)(brace - end - 2));
    *rest = brace + 1;

    /* As in a shell's ${NAME:-DEFAULT}, an empty one is as good as none. */
    if (fallback && (!value || !*value)) {
        *result = expansion_of(fallback);
        return true;
    }
    if (!value)
        return FAIL_AT(field.error, field.node->place,
                       "%s is not set; set it, write ${%s:-DEFAULT}, or write $${%s} to leave it "
                       "to the program",
                       name, name, name);
    secrets_add(name, value, reference);
    *result = (struct expansion){value, reference, format("\"${%s}\"", name)};
    return true;
}

/* The pieces of an expansion, kept apart so that a text with many variables is joined only once. */
struct pieces {
    text_list value, shown, shell;
};

static void add_piece(struct pieces *pieces, struct expansion piece)
{
    if (same(piece.shell, NO_WORD))
        return;
    PUSH(pieces->value, piece.value);
    PUSH(pieces->shown, piece.shown);
    PUSH(pieces->shell, piece.shell);
}

bool expand_variables(struct field field, const text_list *fallbacks, struct expansion *result)
{
    const char *rest = field.node->text;
    struct pieces pieces = {0};
    struct expansion variable;

    for (const char *start; (start = strstr(rest, "${"));) {
        bool is_escaped = start > rest && start[-1] == '$';

        add_piece(&pieces, expansion_of(copy_text(rest, (size_t)(start - rest))));
        rest = start + is_escaped;
        if (is_escaped)
            continue;
        if (!expand_one(field, fallbacks, &rest, &variable))
            return false;
        add_piece(&pieces, variable);
    }
    add_piece(&pieces, expansion_of(rest));
    *result = (struct expansion){join(&pieces.value, ""), join(&pieces.shown, ""),
                                 join(&pieces.shell, "")};
    if (same(result->value, result->shown))
        *result = expansion_of(result->value);
    return true;
}

/* A bare $NAME is most often $HOME or $PWD, so that form only counts with a telling name. */
void variables_note_in_shell(const char *const *words)
{
    for (; words && *words; words++) {
        for (const char *sign = *words; (sign = strchr(sign, '$')); sign++) {
            bool has_brace = sign[1] == '{';
            const char *name = name_at(sign + 1 + has_brace);
            const char *value = getenv(name);

            if (value && (has_brace || secrets_is_telling_name(name)))
                secrets_add(name, value, format(has_brace ? "${%s}" : "$%s", name));
        }
    }
}
