#include "harness/symbols/python_source.h"

#include "harness/symbols/source.h"
#include "harness/util/pattern.h"

/* The clause names no type, or one that a framework's exception for a lack of memory may have. */
#define CATCHES_SHORTAGE "^except *:|Exception\\b|RuntimeError|Memory|MEMORY|OOM|\\b_*oom|Cuda|CUDA"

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

static size_t indent_of(const char *line)
{
    return strspn(line, " \t");
}

static const char *code_of(const char *line)
{
    return line + indent_of(line);
}

/* Moves `*index` to the line that opens the block around it. Returns false at the top level. */
static bool step_out(const text_list *lines, size_t *index)
{
    size_t depth = indent_of(lines->items[*index]);

    while (depth && (*index)-- > 0)
        if (indent_of(lines->items[*index]) < depth && opens_a_block(code_of(lines->items[*index])))
            return true;
    return false;
}

/* Returns NULL if the file lacks the frame's line. */
static const text_list *lines_around(const struct frame *frame)
{
    const text_list *lines = source_lines(frame->file);

    return frame->line < 1 || (size_t)frame->line > lines->count ? NULL : lines;
}

const char *python_class_of(const struct frame *frame)
{
    const text_list *lines = lines_around(frame);

    for (size_t index = (size_t)frame->line - 1; lines && step_out(lines, &index);) {
        const char *code = code_of(lines->items[index]);

        if (starts_with(code, "class ")) {
            const char *name = code + strlen("class ");
            return copy_text(name, strcspn(name, "([: "));
        }
    }
    return NULL;
}

/* Returns the index after the block that the line at `start` opens. */
static size_t end_of_block(const text_list *lines, size_t start)
{
    size_t end = start + 1;

    while (end < lines->count && (indent_of(lines->items[end]) > indent_of(lines->items[start]) ||
                                  strchr("#)\r", *code_of(lines->items[end]))))
        end++;
    return end;
}

/* A clause that raises again, and has no other way out, only cleans up. */
static bool passes_it_on(const text_list *body)
{
    size_t depth = SIZE_MAX;
    bool raises = false;

    FOR_EACH (line, *body) {
        const char *code = code_of(*line);

        if (strchr("#\r", *code) || indent_of(*line) > depth)
            continue;
        depth = indent_of(*line);
        raises |= starts_with(code, "raise") && strchr(" \r", code[strlen("raise")]);
    }
    return raises && !text_matches(join(body, "\n"), "\\b(return|continue|break)\\b");
}

static bool handles_shortage(const char *clause)
{
    const char *colon = strchrnul(clause, ':');
    text_list body = split(colon + (*colon != '\0'), '\n');

    return text_matches(format("%.*s:", (int)(colon - clause), clause), CATCHES_SHORTAGE) &&
           !passes_it_on(&body);
}

static struct except_clause handler_of_try(const text_list *lines, size_t start)
{
    while ((start = end_of_block(lines, start)) < lines->count &&
           starts_with(code_of(lines->items[start]), "except")) {
        size_t count = end_of_block(lines, start) - start;
        const char *clause = code_of(join(&(text_list){lines->items + start, count, count}, "\n"));

        if (handles_shortage(clause))
            return (struct except_clause){(int)start + 1, clause};
    }
    return (struct except_clause){0};
}

struct except_clause python_handler_around(const struct frame *frame)
{
    const text_list *lines = lines_around(frame);
    struct except_clause found = {0};
    size_t index = (size_t)frame->line - 1;

    for (bool goes_on = lines; goes_on && !found.line; goes_on = step_out(lines, &index)) {
        const char *code = code_of(lines->items[index]);

        if (starts_with(code, "def ") || starts_with(code, "async def "))
            break;
        if (starts_with(code, "try:"))
            found = handler_of_try(lines, index);
    }
    return found;
}
