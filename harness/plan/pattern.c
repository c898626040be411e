#include "harness/plan/pattern.h"

#include <stdlib.h>
#include <string.h>

#include "common/sizes.h"

enum {
    MAX_GROUPS = 9,
    MAX_NESTING = 32,
    MAX_LENGTH = 10000,
};

/* The length of the bracket expression's opening or of a [:class:] inside one, at `text`. */
static size_t bracket_syntax(const char *text, bool in_brackets)
{
    if (in_brackets) {
        const char *end = starts_with(text, "[:") ? strstr(text, ":]") : NULL;
        return end ? (size_t)(end - text) + 2 : 1;
    }

    size_t length = text[1] == '^' ? 2 : 1;
    return length + (text[length] == ']');
}

/* The C library would read these escapes as plain letters, and silently match something else. */
static const char *meaning_of(char escape, bool in_brackets)
{
    switch (escape) {
    case 'd':
        return in_brackets ? "0-9" : "[0-9]";
    case 'D':
        return in_brackets ? NULL : "[^0-9]";
    case 's':
        return in_brackets ? "[:space:]" : NULL;
    case 'w':
        return in_brackets ? "[:alnum:]_" : NULL;
    case 't':
        return "\t";
    case 'n':
        return "\n";
    default:
        return NULL;
    }
}

/* NULL for a negated class inside brackets, which POSIX cannot express. */
static const char *to_posix(const char *text)
{
    char *result = allocate(5 * strlen(text) + 1);
    char *end = result;
    bool in_brackets = false;

    while (*text) {
        const char *meaning = *text == '\\' ? meaning_of(text[1], in_brackets) : NULL;
        size_t length = *text == '\\' && text[1] && (meaning || !in_brackets) ? 2 : 1;

        if (in_brackets && *text == '\\' && text[1] && strchr("DSW", text[1]))
            return NULL;
        if (*text == '[')
            length = bracket_syntax(text, in_brackets);
        in_brackets = *text == '[' || (in_brackets && *text != ']');
        end = meaning ? stpcpy(end, meaning) : mempcpy(end, text, length);
        text += length;
    }
    return result;
}

/* How often {M}, {M,} or {M,N} at `*text` has its subject written out. Moves to the brace. */
static uint64_t copies_of(const char **text)
{
    char *end;
    uint64_t copies = strtoull(*text + 1, &end, 10);

    if (*end == ',')
        copies = most(least(copies, MAX_LENGTH) + 1, strtoull(end + 1, &end, 10));
    *text = *end == '}' ? end : *text;
    return most(least(copies, MAX_LENGTH + 1), 1);
}

/* The last character of the bracket expression at `text`. */
static const char *end_of_brackets(const char *text)
{
    for (text += bracket_syntax(text, false); *text && *text != ']';)
        text += bracket_syntax(text, true);
    return *text ? text : text - 1;
}

/* The C library recurses into each group, and writes each repeat out, with no limit of its own. */
static bool is_within_limits(const char *posix)
{
    uint64_t starts[MAX_NESTING];
    uint64_t length = 0;
    uint64_t last = 0; /* where the subject of a repeat would start */
    size_t depth = 0;

    for (const char *at = posix; *at && length <= MAX_LENGTH; at++) {
        if (*at == '{' || *at == '+') {
            length = last + (length - last) * (*at == '+' ? 2 : copies_of(&at));
            continue;
        }
        if (*at == '(' && depth == MAX_NESTING)
            return false;
        if (*at == '(')
            starts[depth++] = length;
        if (*at != '*' && *at != '?')
            last = *at == ')' && depth ? starts[--depth] : length;
        at = *at == '[' ? end_of_brackets(at) : at + (*at == '\\' && at[1]);
        length++;
    }
    return length <= MAX_LENGTH;
}

static void clear_regex(void *regex)
{
    regfree(regex);
}

bool read_pattern(struct field field, struct pattern *pattern)
{
    char reason[200];

    if (!read_text(field, &pattern->text))
        return false;

    bool any_case = starts_with(pattern->text, "(?i)");
    const char *posix = to_posix(pattern->text + (any_case ? 4 : 0));
    if (!posix)
        return refuse(field, "a pattern with no \\D, \\S or \\W inside brackets");
    if (!is_within_limits(posix))
        return FAIL_AT(field.error, field.node->place,
                       "this pattern is too large: the limits are %d characters, with each repeat "
                       "written out, and %d levels of parentheses",
                       MAX_LENGTH, MAX_NESTING);

    pattern->regex = allocate_holder(sizeof *pattern->regex, clear_regex);
    pattern->posix = posix;
    pattern->flags = REG_EXTENDED | REG_NEWLINE | (any_case ? REG_ICASE : 0);

    int status = regcomp(pattern->regex, posix, pattern->flags | REG_NOSUB);
    if (status == 0)
        return true;
    regerror(status, pattern->regex, reason, sizeof reason);
    return FAIL_AT(field.error, field.node->place, "'%s' is not a regular expression: %s",
                   pattern->text, reason);
}

bool read_patterns(struct field field, pattern_list *patterns)
{
    field_list items = {0};
    struct pattern pattern = {0};

    if (!read_one_or_many(field, &items))
        return false;
    FOR_EACH (item, items) {
        if (!read_pattern(*item, &pattern))
            return false;
        PUSH(*patterns, pattern);
    }
    return true;
}

bool pattern_matches(const struct pattern *pattern, const char *text)
{
    return regexec(pattern->regex, text, 0, NULL, 0) == 0;
}

/* Finding the groups is much slower than finding a match. */
text_list pattern_groups(const struct pattern *pattern, const char *text)
{
    regmatch_t matches[MAX_GROUPS + 1];
    text_list groups = {0};
    regex_t regex;

    if (!pattern_matches(pattern, text) || regcomp(&regex, pattern->posix, pattern->flags) != 0)
        return groups;

    bool found = regexec(&regex, text, COUNT_OF(matches), matches, 0) == 0;
    for (const regmatch_t *match = matches;
         found && groups.count <= least(regex.re_nsub, MAX_GROUPS); match++)
        PUSH(groups, match->rm_so < 0
                         ? ""
                         : copy_text(text + match->rm_so, (size_t)(match->rm_eo - match->rm_so)));
    regfree(&regex);
    return groups;
}
