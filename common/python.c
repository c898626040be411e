#include "common/python.h"

enum {
    STRING_STATE = 32,
    STATE_COMPACT = 1 << 5,
    STATE_ASCII = 1 << 6,
};

static const struct python_layout layouts[] = {
    {"3.10.", 24, ABSENT, 24, 32, 96, ABSENT, 104, 112, 40, 120, 48, 72, true},
    {"3.11.", 56, 8, 48, 32, 56, ABSENT, 112, 120, 72, 136, 48, 72, false},
    {"3.12.", 56, 0, 8, 0, 56, 70, 112, 120, 68, 136, 40, 56, false},
    {"3.13.", 72, ABSENT, 8, 0, 56, 70, 112, 120, 68, 136, 40, 56, false},
};

const struct python_layout *python_layout_of(const char *version)
{
    for (size_t i = 0; i < sizeof layouts / sizeof *layouts; i++)
        if (strncmp(version, layouts[i].version, strlen(layouts[i].version)) == 0)
            return &layouts[i];
    return NULL;
}

/* As UTF-8. A surrogate stands for a byte of a file name that was not. */
static char *put_character(char *out, uint32_t code)
{
    if (code < 0x80 || (code >= 0xdc80 && code <= 0xdcff)) {
        *out++ = (char)(code ? code : '?');
        return out;
    }

    int following = 1 + (code >= 0x800) + (code >= 0x10000);
    *out++ = (char)(0xff80U >> following | code >> 6 * following);
    while (following--)
        *out++ = (char)(0x80 | (code >> 6 * following & 0x3f));
    return out;
}

char *python_put_string(char *out, const struct python_layout *layout, const char *string)
{
    const char *limit = out + LONGEST_TEXT - 4;
    int state = string ? string[STRING_STATE] : 0;
    int64_t length = state & STATE_COMPACT ? number_at(string, OBJECT_LENGTH) : 0;
    int start = state & STATE_ASCII ? layout->ascii : layout->non_ascii;
    int width = state >> 2 & 7;

    for (int64_t i = 0; i < length && out < limit && width <= 4; i++) {
        uint32_t code = 0;

        memcpy(&code, string + start + i * width, (size_t)width);
        out = put_character(out, code);
    }
    *out++ = '\0';
    return out;
}
