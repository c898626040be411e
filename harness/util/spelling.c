#include "harness/util/spelling.h"

#include <ctype.h>
#include <sys/param.h>

enum {
    LONGEST_WORD = 63
};

static bool same_letter(char a, char b)
{
    return tolower((unsigned char)(a == '-' ? '_' : a)) ==
           tolower((unsigned char)(b == '-' ? '_' : b));
}

bool same_word(const char *a, const char *b)
{
    if (!a || !b)
        return a == b;
    for (; *a && same_letter(*a, *b); a++)
        b++;
    return !*a && !*b;
}

const char *find_word(const char *word, const text_list *words)
{
    FOR_EACH (candidate, *words)
        if (same_word(word, *candidate))
            return *candidate;
    return NULL;
}

/* Counts the insertions, deletions, replacements and swaps that turn one word into the other. */
static size_t distance(const char *a, const char *b)
{
    size_t rows = strnlen(a, LONGEST_WORD);
    size_t columns = strnlen(b, LONGEST_WORD);
    size_t cost[LONGEST_WORD + 1][LONGEST_WORD + 1];

    for (size_t i = 0; i <= rows; i++) {
        for (size_t j = 0; j <= columns; j++) {
            cost[i][j] = i + j;
            if (i && j)
                cost[i][j] = MIN(MIN(cost[i - 1][j], cost[i][j - 1]) + 1,
                                 cost[i - 1][j - 1] + !same_letter(a[i - 1], b[j - 1]));
            if (i > 1 && j > 1 && same_letter(a[i - 1], b[j - 2]) &&
                same_letter(a[i - 2], b[j - 1]))
                cost[i][j] = MIN(cost[i][j], cost[i - 2][j - 2] + 1);
        }
    }
    return cost[rows][columns];
}

const char *suggest(const char *word, const text_list *words, const char *otherwise)
{
    const char *nearest = NULL;
    size_t limit = strlen(word) / 3 + 1;

    FOR_EACH (candidate, *words) {
        size_t edits = distance(word, *candidate);
        if (edits <= limit && edits < strlen(*candidate) &&
            (!nearest || edits < distance(word, nearest)))
            nearest = *candidate;
    }
    FOR_EACH (candidate, *words)
        if (!nearest && strlen(word) >= 4 && strcasestr(*candidate, word))
            nearest = *candidate;
    if (nearest)
        return format("; did you mean '%s'?", nearest);
    return otherwise ? format("; %s", otherwise) : format("; use one of %s", join(words, ", "));
}
