#include "harness/plan/lookalikes.h"

#include "harness/util/text.h"

static const struct lookalike {
    const char *bytes, *name, *remedy;
    bool only_at_start; /* of a value: prose has them too */
} lookalikes[] = {
    {"\u00a0", "a no-break space (U+00A0)", "type a plain space", false},
    {"\u202f", "a narrow no-break space (U+202F)", "type a plain space", false},
    {"\u3000", "a wide space (U+3000)", "type a plain space", true},
    {"\u200b", "a zero-width space (U+200B)", "delete it", false},
    {"\ufeff", "a stray byte order mark (U+FEFF)", "delete it", false},
    {"\u201c", "a curly quote (\u201c)", "type \"", true},
    {"\u201d", "a curly quote (\u201d)", "type \"", true},
    {"\u201e", "a curly quote (\u201e)", "type \"", true},
    {"\u2018", "a curly quote (\u2018)", "type '", true},
    {"\u2019", "a curly quote (\u2019)", "type '", true},
    {"\xef\xbc", "a full-width character", "type it in ASCII", true},
    {"\xef\xbd", "a full-width character", "type it in ASCII", true},
    {"\u2013", "an en dash (\u2013)", "type - or --", true},
    {"\u2014", "an em dash (\u2014)", "type - or --", true},
};

struct scan {
    const char *at, *end;
    size_t line;
    char closer;   /* of the comment or the quotes that it is in, or 0 */
    bool at_start; /* nothing but blanks since a line began, or since an indicator */
};

static bool comes_next(const struct scan *scan, const char *bytes)
{
    size_t length = strlen(bytes);

    return length <= (size_t)(scan->end - scan->at) && memcmp(scan->at, bytes, length) == 0;
}

static const struct lookalike *next_lookalike(const struct scan *scan)
{
    for (size_t i = 0; !scan->closer && *scan->at & 0x80 && i < COUNT_OF(lookalikes); i++)
        if ((scan->at_start || !lookalikes[i].only_at_start) &&
            comes_next(scan, lookalikes[i].bytes))
            return &lookalikes[i];
    return NULL;
}

/* Rougher than YAML, as the result is only advice. */
static void advance(struct scan *scan, bool after_blank)
{
    char byte = *scan->at++;

    if (byte == '\n' || (byte == '\r' && !comes_next(scan, "\n")))
        *scan = (struct scan){scan->at, scan->end, scan->line + 1, 0, true};
    else if (scan->closer)
        scan->closer = byte == scan->closer ? 0 : scan->closer;
    else if (byte == '#' && after_blank)
        scan->closer = '\n';
    else if ((byte == '"' || byte == '\'') && scan->at_start)
        scan->closer = byte;
    else if (byte != ' ' && byte != '\t')
        scan->at_start = byte == ':' || byte == '-' || byte == ',' || byte == '[' || byte == '{';
}

const char *find_lookalike(const char *text, size_t size)
{
    struct scan scan = {text, text + size, 1, 0, true};

    if (comes_next(&scan, "\ufeff"))
        text = scan.at += strlen("\ufeff");
    while (scan.at < scan.end) {
        const struct lookalike *found = next_lookalike(&scan);

        if (found)
            return format("line %zu has %s, which YAML takes as part of a word: %s", scan.line,
                          found->name, found->remedy);
        advance(&scan, scan.at == text || (unsigned char)scan.at[-1] <= ' ');
    }
    return NULL;
}
