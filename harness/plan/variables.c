#include "harness/plan/variables.h"

#include <ctype.h>
#include <stdlib.h>

/* As in a shell's ${NAME:-DEFAULT}, an empty one is as good as none. */
static const char *value_of(const char *name, const text_list *fallbacks)
{
    const char *value = getenv(name);

    FOR_EACH (assignment, *fallbacks)
        if ((!value || !*value) && starts_with(*assignment, format("%s=", name)))
            value = *assignment + strlen(name) + 1;
    return value;
}

/* `*rest` is just after the opening brace, and is moved past the closing one. */
static bool expand_one(struct field field, const text_list *fallbacks, const char **rest,
                       text_list *parts)
{
    const char *end = *rest;

    while (isalnum((unsigned char)*end) || *end == '_')
        end++;

    const char *name = copy_text(*rest, (size_t)(end - *rest));
    const char *value = value_of(name, fallbacks);
    const char *brace = strchr(end, '}');
    if (!*name || !brace || (brace != end && !starts_with(end, ":-")) ||
        memchr(end, '{', (size_t)(brace - end)))
        return FAIL_AT(
            field.error, field.node->place,
            "write ${NAME} or ${NAME:-DEFAULT} for a variable, or $${ to leave it to the program");
    if (brace != end && (!value || !*value))
        value = copy_text(end + 2, (size_t)(brace - end - 2));
    if (!value)
        return FAIL_AT(field.error, field.node->place,
                       "%s is not set; set it, write ${%s:-DEFAULT}, or write $${%s} to leave it "
                       "to the program",
                       name, name, name);
    PUSH(*parts, value);
    *rest = brace + 1;
    return true;
}

bool expand_variables(struct field field, const text_list *fallbacks, const char **text)
{
    const char *rest = *text;
    text_list parts = {0};

    for (const char *start; (start = strstr(rest, "${"));) {
        bool is_escaped = start > rest && start[-1] == '$';

        PUSH(parts, copy_text(rest, (size_t)(start - rest)));
        rest = start + (is_escaped ? 1 : 2);
        if (!is_escaped && !expand_one(field, fallbacks, &rest, &parts))
            return false;
    }
    PUSH(parts, rest);
    *text = join(&parts, "");
    return true;
}
