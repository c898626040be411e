#include "harness/symbols/demangle.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "harness/util/text.h"

/* This comes from the C++ runtime library. */
char *cxx_demangle(const char *symbol, char *buffer, size_t *size,
                   int *status) __asm__("__cxa_demangle");

/*
 * Skips the bracketed group that starts at `text`. Inside ( ), the signs < and > may be operators.
 */
static const char *skip_group(const char *text)
{
    int rounds = 0;
    int angles = 0;

    do {
        rounds += (*text == '(' || *text == '[') - (*text == ')' || *text == ']');
        if (!rounds)
            angles += (*text == '<') - (*text == '>');
        text++;
    } while (*text && (rounds > 0 || angles > 0));
    return text;
}

/* Returns the length of a name such as "operator<<" or "operator new" at `text`, or 0. */
static size_t operator_length(const char *text)
{
    const size_t keyword = strlen("operator");

    if (!starts_with(text, "operator") || isalnum((unsigned char)text[keyword]) ||
        text[keyword] == '_')
        return 0;
    if (starts_with(text + keyword, "()"))
        return keyword + 2;
    if (text[keyword] == ' ')
        return strcspn(text, "(<");
    return keyword + strspn(text + keyword, "+-*/%^&|~!=<>,[]");
}

/* Returns the length of a qualifier or a bracketed group at `text`, or 0. */
static size_t noise_length(const char *text)
{
    static const char *const words[] = {"(anonymous namespace)::", " const", " volatile", " &&",
                                        " &"};

    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (starts_with(text, words[i]) &&
            (i == 0 || strchr(" :*&", text[strlen(words[i])]) != NULL))
            return strlen(words[i]);
    if (starts_with(text, " <"))
        return 1;
    return strchr("(<[", *text) ? (size_t)(skip_group(text) - text) : 0;
}

static const char *simplify(const char *text)
{
    char *name = allocate(strlen(text) + 1);
    char *end = name;

    while (*text) {
        size_t kept = end == name || end[-1] == ':' ? operator_length(text) : 0;
        size_t skipped = kept ? 0 : noise_length(text);

        if (skipped) {
            text += skipped;
        } else if (*text == ' ') { /* What came before was the return type. */
            end = name;
            text++;
        } else {
            end = mempcpy(end, text, kept ? kept : 1);
            text += kept ? kept : 1;
        }
    }
    *end = '\0';
    return name;
}

const char *function_name(const char *symbol)
{
    const char *bare = *symbol ? copy_text(symbol, 1 + strcspn(symbol + 1, ".@")) : "";
    int status;

    /* Debug information gives a template with no linkage name as "name<arguments>". */
    char *demangled = starts_with(bare, "_Z") ? cxx_demangle(bare, NULL, NULL, &status) : NULL;
    const char *name = simplify(demangled ? demangled : bare);

    free(demangled);
    return *name ? name : bare;
}
