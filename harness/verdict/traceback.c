#include "harness/verdict/traceback.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "common/sizes.h"
#include "harness/util/table.h"

#define HEADER "Traceback (most recent call last):"
#define FRAME_START "  File \""

enum {
    SEARCHED_BYTES = 1 << 20, /* Only this much of the end of a stream is read. */
    MOST_TRACEBACKS = 256,    /* Only so many of the last ones are read. */
    MOST_LINES_BEFORE_A_FRAME = 64,
    MOST_LINES_OF_A_MESSAGE = 200,
};

enum link {
    LINK_NONE,
    LINK_CAUSE,
    LINK_CONTEXT,
};

/* A traceback, with what the text around it says. */
struct printed {
    struct traceback traceback;
    const char *prefix; /* Each of its lines starts with this, such as "[rank0]: ". */
    enum link link;     /* How it led to the next exception, if it did. */
    bool was_ignored;   /* It came from a destructor or an exit handler, and ended nothing. */
};

typedef LIST(struct printed *) printed_list;

/* Splits the end of an output into lines, without the escape sequences that set colours. */
static text_list plain_lines(const struct output *output)
{
    struct bytes all = output_bytes(output);
    size_t size = all.data ? min_u64(all.size, SEARCHED_BYTES) : 0;
    const char *end = size ? all.data + all.size : "";
    char *text = allocate(size + 1);
    char *next = text;

    for (const char *c = end - size; c < end; c++) {
        if (*c == '\033' && c + 1 < end && c[1] == '[')
            for (c += 2; c + 1 < end && !isalpha((unsigned char)*c);)
                c++;
        else if (*c && *c != '\r')
            *next++ = *c;
    }
    return split(text, '\n');
}

static bool ends_with(const char *text, const char *end)
{
    return strlen(text) >= strlen(end) && same(text + strlen(text) - strlen(end), end);
}

/*
 * A launcher or an exception group puts a prefix on every line, and a progress bar may have left
 * its text on the header's line. So the prefix is what the header and its first frame have in
 * common. Returns NULL if there is no frame.
 */
static const char *find_prefix(const text_list *lines, size_t header)
{
    const char *before = lines->items[header];

    before = copy_text(before, strlen(before) - strlen(HEADER));
    for (size_t i = header + 1; i < min_u64(lines->count, header + MOST_LINES_BEFORE_A_FRAME);
         i++) {
        const char *frame = strstr(lines->items[i], FRAME_START);
        const char *prefix =
            frame ? copy_text(lines->items[i], (size_t)(frame - lines->items[i])) : NULL;

        /* PyTorch writes this word in front of a traceback that it quotes. */
        if (prefix && (ends_with(before, prefix) || same(before, format("%sOriginal ", prefix))))
            return prefix;
    }
    return NULL;
}

/* Reads a line such as `  File "train.py", line 12, in step`. */
static bool read_frame(const char *line, struct frame *frame)
{
    static const char middle[] = "\", line ";
    const char *end = starts_with(line, FRAME_START) ? strstr(line, middle) : NULL;
    const char *file = line + strlen(FRAME_START);
    char *rest = NULL;

    if (!end || end < file)
        return false;
    *frame = (struct frame){.file = copy_text(file, (size_t)(end - file)), .is_python = true};
    frame->line = (int)(strtoul(end + strlen(middle), &rest, 10) & INT32_MAX);
    frame->function = starts_with(rest, ", in ") ? rest + strlen(", in ") : "<module>";
    return true;
}

/* Returns the type in a line such as "KeyError: 'step'", or NULL for any other line. */
static const char *type_in(const char *line)
{
    size_t length = strcspn(line, ": \t");

    return length && (!line[length] || line[length] == ':') &&
                   (isalpha((unsigned char)*line) || *line == '_')
               ? copy_text(line, length)
               : NULL;
}

/* Takes one line of the traceback, without its prefix. Returns false once the traceback is over. */
static bool read_line(struct printed *printed, const char *line, frame_list *outermost_first)
{
    struct traceback *traceback = &printed->traceback;
    struct frame frame;

    if (ends_with(line, HEADER))
        return false;
    if (traceback->type) {
        if (starts_with(line, "The above exception was the direct cause of the following"))
            printed->link = LINK_CAUSE;
        else if (starts_with(line, "During handling of the above exception, another exception"))
            printed->link = LINK_CONTEXT;
        else if (*line && traceback->rest.count < MOST_LINES_OF_A_MESSAGE)
            PUSH(traceback->rest, line);
        return !printed->link;
    }
    if (read_frame(line, &frame)) {
        PUSH(*outermost_first, frame);
        traceback->code = NULL;
    } else if (starts_with(line, "    ") && !traceback->code) {
        traceback->code = line + strspn(line, " ");
    } else if (outermost_first->count) {
        traceback->type = type_in(line);
        traceback->summary = line;
    }
    return true;
}

/* Returns NULL if no whole traceback starts at this header. */
static struct printed *read_traceback(const text_list *lines, size_t header)
{
    struct printed *printed = NEW(struct printed);
    frame_list frames = {0};

    printed->prefix = find_prefix(lines, header);
    if (!printed->prefix)
        return NULL;
    for (size_t i = header + 1; i < lines->count; i++)
        if (starts_with(lines->items[i], printed->prefix) &&
            !read_line(printed, lines->items[i] + strlen(printed->prefix), &frames))
            break;
    for (size_t i = frames.count; i-- > 0;)
        PUSH(printed->traceback.frames, frames.items[i]);
    printed->traceback.is_in_group = ends_with(printed->prefix, "  | ");
    printed->was_ignored = header && (strstr(lines->items[header - 1], "Exception ignored ") ||
                                      strstr(lines->items[header - 1], "Error in atexit."));
    return printed->traceback.type ? printed : NULL;
}

static const char *outermost_function(const struct printed *printed)
{
    const frame_list *frames = &printed->traceback.frames;

    return frames->items[frames->count - 1].function;
}

/* The modules `threading` and `multiprocessing` print what their workers die of. */
static bool is_of_a_worker(const struct printed *printed)
{
    return same(outermost_function(printed), "_bootstrap") ||
           same(outermost_function(printed), "_bootstrap_inner");
}

/* Connects a traceback with the one before it that has the same prefix, which may be NULL. */
static void follow(struct printed *printed, const struct printed *previous)
{
    struct traceback *traceback = &printed->traceback;
    const text_list *lead_in = previous ? &previous->traceback.rest : &(text_list){0};
    /* These are how PyTorch passes on the exception of a data loader and of a spawned process. */
    bool is_quoted =
        previous && (strstr(previous->traceback.summary, ": Caught ") ||
                     (lead_in->count && ends_with(lead_in->items[lead_in->count - 1],
                                                  "terminated with the following error:")));

    if (previous && previous->link) {
        traceback->cause = previous->link == LINK_CAUSE ? &previous->traceback : NULL;
        traceback->context = previous->link == LINK_CONTEXT ? &previous->traceback : NULL;
        printed->was_ignored = previous->was_ignored;
    }
    traceback->is_uncaught = is_quoted || traceback->is_in_group || is_of_a_worker(printed) ||
                             same(outermost_function(printed), "<module>") ||
                             same(outermost_function(printed), "_run_module_as_main");
}

static printed_list read_tracebacks(const struct output *output)
{
    text_list lines = plain_lines(output);
    number_list headers = {0};
    struct table latest = {0};
    printed_list all = {0};

    for (size_t i = 0; i < lines.count; i++)
        if (ends_with(lines.items[i], HEADER))
            PUSH(headers, i);
    for (size_t i = sub_sat(headers.count, MOST_TRACEBACKS); i < headers.count; i++) {
        struct printed *printed = read_traceback(&lines, headers.items[i]);
        if (!printed)
            continue;

        follow(printed, table_get(&latest, printed->prefix));
        table_set(&latest, printed->prefix, printed);
        PUSH(all, printed);
    }
    return all;
}

/* True for an exception that only says that a worker has failed, or that a signal has come. */
static bool is_of_a_launcher(const struct traceback *traceback)
{
    static const char *const types[] = {"ChildFailedError",       "CalledProcessError",
                                        "ProcessExitedException", "ProcessRaisedException",
                                        "BrokenProcessPool",      "SignalException",
                                        "KeyboardInterrupt",      "ExceptionGroup"};

    for (size_t i = 0; i < COUNT_OF(types); i++)
        if (ends_with(traceback->type, types[i]))
            return true;
    return false;
}

const char *exception_key(const char *type, const struct frame *frame)
{
    return format("%s %s %s", type, frame_name(frame), frame_place(frame));
}

static const char *key_of(const struct printed *printed)
{
    return exception_key(printed->traceback.type, printed->traceback.frames.items);
}

/* `usual` is the same stream of a run with no fault. */
static traceback_list finals_in(const struct output *output, const struct output *usual)
{
    printed_list all = read_tracebacks(output);
    printed_list known = all.count ? read_tracebacks(usual) : all;
    printed_list candidates = {0};
    text_list known_keys = {0};
    struct table last = {0};
    traceback_list finals = {0};

    FOR_EACH (printed, known)
        add_once(&known_keys, key_of(*printed));
    FOR_EACH (printed, all) {
        if ((*printed)->link || (*printed)->was_ignored ||
            is_of_a_launcher(&(*printed)->traceback) || list_has(&known_keys, key_of(*printed)))
            continue;
        PUSH(candidates, *printed);
        table_set(&last, (*printed)->prefix, *printed);
    }
    FOR_EACH (printed, candidates)
        if (is_of_a_worker(*printed) || (*printed)->traceback.is_in_group ||
            table_get(&last, (*printed)->prefix) == *printed)
            PUSH(finals, &(*printed)->traceback);
    return finals;
}

traceback_list final_tracebacks(const struct run *run, const struct run *usual)
{
    usual = usual ? usual : &(struct run){0};

    traceback_list finals = finals_in(&run->err, &usual->err);
    /* A wrapper script may have sent standard error to standard output. */
    return finals.count ? finals : finals_in(&run->out, &usual->out);
}
