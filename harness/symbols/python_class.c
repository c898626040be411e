#include "harness/symbols/python_class.h"

#include "harness/symbols/source.h"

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
    const text_list *lines = source_lines(frame->file);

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
