#include "harness/verdict/error_message.h"

#include <ctype.h>

enum {
    SEARCHED_BYTES = 1 << 16, /* Only this much of the end of a stream is searched. */
    LONGEST_MESSAGE = 160,
    COMPARED_WORDS = 12, /* A message that is cut to its longest still has this many. */
};

static bool mentions(const char *line, const char *words)
{
    text_list list = split(words, '|');

    FOR_EACH (word, list)
        if (strcasestr(line, *word))
            return true;
    return false;
}

static text_list last_lines(const struct output *output)
{
    size_t skipped = output->size > SEARCHED_BYTES ? output->size - SEARCHED_BYTES : 0;

    return split(output->text ? output->text + skipped : "", '\n');
}

/*
 * Returns the last line that the baseline lacks and that has one of `words`. NULL takes any line.
 */
static const char *last_new_line(const struct output *output, const struct output *usual,
                                 const char *words)
{
    text_list lines = last_lines(output);

    for (size_t i = lines.count; i-- > 0;) {
        const char *line = lines.items[i] + strspn(lines.items[i], " \t\r");

        if (*line && (!words || mentions(line, words)) &&
            !(usual->text && strstr(usual->text, line)))
            return line;
    }
    return NULL;
}

/*
 * Returns the last exception that the baseline lacks. If a handler raises another, Python prints
 * that last, and it is the one that ended the program.
 */
static const char *last_python_exception(const struct output *output, const struct output *usual)
{
    text_list lines = last_lines(output);
    const char *exception = NULL;
    bool in_traceback = false;

    FOR_EACH (line, lines) {
        if (in_traceback && **line == ' ')
            continue;
        if (in_traceback && !(usual->text && strstr(usual->text, *line)))
            exception = *line;
        in_traceback = same(*line, "Traceback (most recent call last):");
    }
    return exception;
}

const char *error_message(const struct evidence *evidence)
{
    static const char *const clues[] = {
        "sanitizer: ", "out of memory|outofmemory|exhausted|alloc_failed",
        "error|fail|abort|assert"};
    const struct run *usual = evidence->baseline ? evidence->baseline : &(struct run){0};
    bool has_exited = evidence->run->ending.type == ENDED_BY_EXIT;
    const char *line = has_exited ? last_python_exception(&evidence->run->err, &usual->err) : NULL;

    /* A launcher's own traceback only says that a worker has failed. */
    if (line &&
        mentions(
            line,
            "ChildFailedError|CalledProcessError|ProcessExitedException|ProcessRaisedException"))
        line = NULL;
    for (size_t i = 0; i < COUNT_OF(clues) && !line; i++) {
        line = last_new_line(&evidence->run->err, &usual->err, clues[i]);
        line = line ? line : last_new_line(&evidence->run->out, &usual->out, clues[i]);
    }
    line = line ? line : last_new_line(&evidence->run->err, &usual->err, NULL);
    if (line && evidence->plan->server.ready.text &&
        pattern_matches(&evidence->plan->server.ready, line))
        return NULL; /* The line is new only because it has another port. */
    return line && strlen(line) > LONGEST_MESSAGE ? format("%.*s...", LONGEST_MESSAGE, line) : line;
}

/* A checking macro quotes the call that it guards, as in "cudaMalloc(&a, size) failed". */
static const char *without_calls(const char *message)
{
    char *text = format("%s", message);
    char *end = text;
    int depth = 0;

    for (const char *c = message; *c; c++) {
        if (depth) {
            depth += (*c == '(') - (*c == ')');
            continue;
        }
        for (; *c == '(' && end > text && (isalnum((unsigned char)end[-1]) || end[-1] == '_');
             end--)
            depth = 1;
        if (!depth)
            *end++ = *c;
    }
    *end = '\0';
    return text;
}

const char *message_without_numbers(const char *message)
{
    text_list words = split(message ? without_calls(message) : "", ' ');
    text_list kept = {0};
    bool after_number = false;

    FOR_EACH (word, words) {
        bool has_digit = strpbrk(*word, "0123456789") != NULL;

        if (!has_digit && !after_number && kept.count < COMPARED_WORDS)
            PUSH(kept, *word);
        /* The next word may be a unit. */
        after_number = has_digit && (*word)[strlen(*word) - 1] != ':';
    }
    return join(&kept, " ");
}
