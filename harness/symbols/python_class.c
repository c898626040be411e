#include "harness/symbols/python_class.h"

#include <sys/stat.h>

#include "harness/util/files.h"
#include "harness/util/table.h"

enum {
    LARGEST_SOURCE = 16 << 20
};

/* The lines of each file that was asked for. One thread at a time resolves sites. */
static struct table sources;

static void forget_sources(void *unused)
{
    (void)unused;
    sources = (struct table){0};
}

static const text_list *lines_of(const char *path)
{
    text_list *lines = table_get(&sources, path);
    struct stat info;
    size_t size;

    if (lines)
        return lines;

    bool is_file = stat(path, &info) == 0 && S_ISREG(info.st_mode);
    const char *text = is_file ? read_file(path, LARGEST_SOURCE, &size) : NULL;
    lines = allocate_holder(sizeof *lines, forget_sources);
    *lines = split(text ? text : "", '\n');
    table_set(&sources, path, lines);
    return lines;
}

/* The lines of a string or a comment may be indented in any way, so only statements count. */
static bool opens_a_block(const char *code)
{
    static const char *const starts[] = {"class ",   "def ",  "async ", "if ",
                                         "elif ",    "else:", "try:",   "except",
                                         "finally:", "with ", "for ",   "while "};

    for (size_t i = 0; i < COUNT_OF(starts); i++)
        if (starts_with(code, starts[i]))
            return strpbrk(code, ":(") != NULL;
    return false;
}

const char *python_class_of(const struct frame *frame)
{
    const text_list *lines = lines_of(frame->file);

    if (frame->line < 1 || (size_t)frame->line > lines->count)
        return NULL;

    size_t depth = strspn(lines->items[frame->line - 1], " \t");
    for (size_t i = (size_t)frame->line - 1; depth && i-- > 0;) {
        size_t indent = strspn(lines->items[i], " \t");
        const char *code = lines->items[i] + indent;

        if (indent >= depth || !opens_a_block(code))
            continue;
        if (starts_with(code, "class ")) {
            const char *name = code + strlen("class ");
            return copy_text(name, strcspn(name, "([: "));
        }
        depth = indent;
    }
    return NULL;
}
