#include "harness/verdict/counterparts.h"

#include <ctype.h>

enum {
    MOST_NUMBERED_FILES = 200
};

static const char *without_digits(const char *path)
{
    char *masked = format("%s", path);
    char *end = masked;

    for (const char *c = path; *c; c++)
        if (!isdigit((unsigned char)*c) || !isdigit((unsigned char)c[1]))
            *end++ = isdigit((unsigned char)*c) ? '0' : *c;
    *end = '\0';
    return masked;
}

/* The run's files that are named like `path` but for their numbers, if there are only a few. */
static written_list named_alike(const struct run *run, const char *path)
{
    const char *masked = without_digits(path);
    written_list alike = {0};

    if (run->written.count <= MOST_NUMBERED_FILES)
        FOR_EACH (file, run->written)
            if (file->exists && same(without_digits(file->path), masked))
                PUSH(alike, file);
    return alike;
}

const struct written_file *written_counterpart(const struct run *baseline,
                                               const struct written_file *usual,
                                               const struct run *run)
{
    const struct written_file *file = run_written_file(run, usual->path);

    if ((file && (file->exists || !usual->exists)) || !usual->exists ||
        !strpbrk(usual->path, "0123456789"))
        return file;

    written_list before = named_alike(baseline, usual->path);
    written_list after = named_alike(run, usual->path);
    for (size_t i = 0; before.count == after.count && i < before.count; i++)
        if (before.items[i] == usual)
            return after.items[i];
    return file;
}
