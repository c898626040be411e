#include "harness/util/text.h"

#include <stdarg.h>
#include <stdlib.h>

#include "common/clock.h"
#include "common/hash.h"
#include "common/sizes.h"

char *format(const char *pattern, ...)
{
    char *text = NULL;
    va_list arguments;

    va_start(arguments, pattern);
    int length = vasprintf(&text, pattern, arguments);
    va_end(arguments);

    char *copy = copy_text(must_exist(length < 0 ? NULL : text), (size_t)length);
    free(text);
    return copy;
}

char *copy_text(const char *text, size_t length)
{
    return memcpy(allocate(length + 1), text, length);
}

const char *join(const text_list *parts, const char *separator)
{
    size_t size = 1;
    FOR_EACH (part, *parts)
        size += strlen(*part) + strlen(separator);

    char *text = allocate(size);
    char *end = text;
    FOR_EACH (part, *parts)
        end = stpcpy(stpcpy(end, part == parts->items ? "" : separator), *part);
    return text;
}

text_list split(const char *text, char separator)
{
    text_list parts = {0};

    while (*text) {
        const char *end = strchrnul(text, separator);
        PUSH(parts, copy_text(text, (size_t)(end - text)));
        text = *end ? end + 1 : end;
    }
    return parts;
}

bool same(const char *a, const char *b)
{
    return a == b || (a && b && strcmp(a, b) == 0);
}

bool starts_with(const char *text, const char *prefix)
{
    return text && strncmp(text, prefix, strlen(prefix)) == 0;
}

bool list_has(const text_list *list, const char *text)
{
    FOR_EACH (item, *list)
        if (same(*item, text))
            return true;
    return false;
}

void add_once(text_list *list, const char *text)
{
    if (!list_has(list, text))
        PUSH(*list, text);
}

void add_all_once(text_list *list, const text_list *more)
{
    FOR_EACH (text, *more)
        add_once(list, *text);
}

int compare_texts(const void *left, const void *right)
{
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

const char *file_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

const char *format_size(uint64_t bytes)
{
    static const char *const units[] = {"KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    size_t unit = 0;

    if (bytes < 1024)
        return format_count(bytes, "byte");
    while (unit + 1 < COUNT_OF(units) && bytes >> (10 * (unit + 2)))
        unit++;

    uint64_t scale = UINT64_C(1) << (10 * (unit + 1));
    return format("%.*f %s", bytes % scale != 0, (double)bytes / (double)scale, units[unit]);
}

const char *format_cap(uint64_t bytes)
{
    const char *unit = exact_unit(&bytes);

    return format("%" PRIu64 " %s", bytes, unit);
}

const char *format_duration(uint64_t nanoseconds)
{
    double seconds = (double)nanoseconds / SECOND;

    if (seconds < 0.1)
        return format("%.2g ms", seconds * 1e3 < 99.5 ? seconds * 1e3 : 99);
    return format("%.*f s", nanoseconds % SECOND != 0, seconds);
}

const char *format_count(uint64_t count, const char *noun)
{
    return format("%" PRIu64 " %s%s", count, noun, count == 1 ? "" : "s");
}

const char *format_hash(const char *text)
{
    return format("%016" PRIx64, hash_mix(hash_bytes(HASH_START, text, strlen(text)), 0));
}

FILE *draft_begin(struct draft *draft)
{
    return draft->stream = must_exist(open_memstream(&draft->buffer, &draft->size));
}

const char *draft_end(struct draft *draft)
{
    if (fclose(draft->stream) != 0)
        must_exist(NULL);

    const char *text = copy_text(draft->buffer, draft->size);
    free(draft->buffer);
    return text;
}
