#include "harness/results/tokens.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "common/sizes.h"
#include "harness/util/memory.h"

enum {
    ESCAPE = 0x1b,
    LONGEST_NUMBER = 400,
};

static bool is_digit_at(const char *place, const char *end)
{
    return place < end && isdigit((unsigned char)*place);
}

/* Any character outside ASCII counts as a letter. */
static bool is_letter(char character)
{
    return isalpha((unsigned char)character) || character == '_' || character & 0x80;
}

static const char *skip_digits(const char *place, const char *end)
{
    while (is_digit_at(place, end))
        place++;
    return place;
}

static const char *skip_escape(const char *place, const char *end)
{
    if (++place == end || *place != '[')
        return place;
    while (++place < end && !isalpha((unsigned char)*place))
        continue;
    return place + (place < end);
}

static const char *skip_word(const char *place, const char *end, bool *has_digit)
{
    for (; place < end && (is_letter(*place) || is_digit_at(place, end)); place++)
        *has_digit |= is_digit_at(place, end);
    return place;
}

/* The end of the number at `place`, whose first character is a digit or a sign. */
static const char *skip_number(const char *place, const char *end, enum token_type *type)
{
    const char *after = skip_digits(place + 1, end);
    const char *whole = after;

    if (after < end && *after == '.' && is_digit_at(after + 1, end))
        after = skip_digits(after + 1, end);
    if (after + 1 < end && (*after == 'e' || *after == 'E')) {
        const char *digits = after + 1 + (after[1] == '+' || after[1] == '-');

        /* A hash such as 12e45678 is no number. */
        if (is_digit_at(digits, end) && (after > whole || digits > after + 1))
            after = skip_digits(digits, end);
    }
    *type = after > whole ? TOKEN_REAL : TOKEN_INTEGER;
    return after;
}

/* A unit may be attached to its number, as in 12ms or 1m30s. A hash such as 12ab is one token. */
static bool is_unit(const char *place, const char *end)
{
    const char *letters = place;
    bool is_hexadecimal = true;

    for (; place < end && is_letter(*place); place++)
        is_hexadecimal &= isxdigit((unsigned char)*place) != 0;
    if (is_digit_at(place, end))
        return place - letters == 1 && (*letters == 'h' || *letters == 'm' || *letters == 'T');
    return *letters != 'x' && (!is_hexadecimal || (place - letters == 1 && *letters == 'B'));
}

static struct token read_token(const char *place, const char *end, const struct token *previous)
{
    bool is_attached = previous && previous->text + previous->length == place;
    bool is_sign = *place == '-' && is_digit_at(place + 1, end) &&
                   (!is_attached || previous->type == TOKEN_MARK);
    struct token token = {place, 1, TOKEN_MARK};
    const char *after = place + 1;
    bool has_digit = false;

    if (is_sign || is_digit_at(place, end)) {
        after = skip_number(place, end, &token.type);
        if (token.type == TOKEN_INTEGER && after < end && is_letter(*after) &&
            !is_unit(after, end)) {
            after = skip_word(after, end, &has_digit);
            token.type = TOKEN_CODE;
        }
    } else if (is_letter(*place) && is_attached && token_is_number(previous)) {
        while (after < end && is_letter(*after))
            after++;
        token.type = TOKEN_WORD;
    } else if (is_letter(*place)) {
        after = skip_word(place, end, &has_digit);
        token.type = has_digit ? TOKEN_CODE : TOKEN_WORD;
    }
    token.length = (size_t)(after - place);
    return token;
}

static struct bytes line_as_shown(struct bytes line)
{
    while (line.size && isspace((unsigned char)line.data[line.size - 1]))
        line.size--;
    for (size_t start = line.size; start; start--)
        if (line.data[start - 1] == '\r' || line.data[start - 1] == '\b')
            return (struct bytes){line.data + start, line.size - start};
    return line;
}

void tokens_split(struct tokens *tokens, struct bytes line)
{
    struct bytes shown = line_as_shown(line);
    const char *end = shown.data + shown.size;

    tokens->text = shown;
    tokens->count = 0;
    tokens->was_redrawn = shown.data != line.data;
    for (const char *place = shown.data; place < end;) {
        if (*place == ESCAPE || isspace((unsigned char)*place)) {
            place = *place == ESCAPE ? skip_escape(place, end) : place + 1;
            continue;
        }
        if (tokens->count == tokens->capacity) {
            tokens->capacity = 2 * tokens->capacity + 64;
            tokens->items =
                must_exist(reallocarray(tokens->items, tokens->capacity, sizeof *tokens->items));
        }
        tokens->items[tokens->count] = read_token(place, end, token_at(tokens, tokens->count - 1));
        place += tokens->items[tokens->count++].length;
    }
}

void tokens_free(struct tokens *tokens)
{
    free(tokens->items);
    *tokens = (struct tokens){0};
}

bool token_is_number(const struct token *token)
{
    return token && (token->type == TOKEN_INTEGER || token->type == TOKEN_REAL);
}

bool token_is_mark(const struct token *token, const char *marks)
{
    return token && token->type == TOKEN_MARK && *token->text && strchr(marks, *token->text);
}

static bool is_listed(const char *word, size_t length, const char *list)
{
    char first = (char)tolower((unsigned char)*word);

    for (const char *entry = list; length && (entry = strchr(entry, first)); entry++) {
        if (entry > list && entry[-1] != ' ')
            continue;

        size_t size = strcspn(entry, " *");
        if ((entry[size] == '*' ? length >= size : length == size) &&
            !strncasecmp(word, entry, size))
            return true;
    }
    return false;
}

bool token_names(const struct token *token, const char *list)
{
    if (!token || (token->type != TOKEN_WORD && token->type != TOKEN_CODE))
        return false;

    const char *text = token->text;
    size_t start = 0;
    for (size_t i = 1; i + 1 < token->length; i++) {
        bool is_hump =
            isupper((unsigned char)text[i]) && islower((unsigned char)text[i - 1]) && i - start > 2;

        if (text[i] != '_' && !is_hump)
            continue;
        if (is_listed(text + start, i - start, list))
            return true;
        start = i + !is_hump;
    }
    return is_listed(text + start, token->length - start, list);
}

bool token_head_names(const struct token *token, const char *list)
{
    static const char qualifiers[] = "total avg mean median min max taken count used info s b";
    const char *per = token ? memmem(token->text, token->length, "_per_", 5) : NULL;

    if (!token_names(token, list))
        return false;

    struct token head = *token;
    for (size_t i = 1; !per && i + 1 < token->length; i++) {
        struct token rest = {token->text + i, token->length - i, TOKEN_WORD};
        bool starts_part =
            token->text[i - 1] == '_' ||
            (isupper((unsigned char)token->text[i]) && islower((unsigned char)token->text[i - 1]));

        if (starts_part && !is_listed(rest.text, rest.length, qualifiers))
            head = rest;
    }
    return token_names(&head, list);
}

const struct token *tokens_label(const struct tokens *tokens, size_t index)
{
    static const char fillers[] = "is was of to at now so far taken spent size";

    for (const struct token *token; (token = token_at(tokens, --index));) {
        if (token->type == TOKEN_WORD && !is_listed(token->text, token->length, fillers))
            return token;
        if (token->type != TOKEN_WORD && !token_is_mark(token, ":=\"'()[]~>#"))
            break;
    }
    return NULL;
}

bool tokens_are_same(const struct token *one, const struct token *other)
{
    if (one->type == TOKEN_VOLATILE || other->type == TOKEN_VOLATILE)
        return one->type == other->type;
    return one->length == other->length && !memcmp(one->text, other->text, one->length);
}

double token_value(const struct token *token)
{
    char text[LONGEST_NUMBER];

    *(char *)mempcpy(text, token->text, min_u64(token->length, sizeof text - 1)) = '\0';
    return strtod(text, NULL);
}
