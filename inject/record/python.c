#include "inject/record/python.h"

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

#include "inject/record/functions.h"
#include "inject/record/journal.h"
#include "inject/record/recorder.h"
#include "inject/record/symbols.h"

/* Where a version of CPython keeps what is read here, as offsets into its structures. */
struct layout {
    const char *version;
    int thread_frame;     /* in PyThreadState */
    int cframe_frame;     /* in the _PyCFrame that it leads to, or ABSENT */
    int previous, code;   /* in a frame */
    int position;         /* in a frame: an instruction's address, or in 3.10 its number */
    int owner;            /* in a frame, or ABSENT if every frame runs Python code */
    int file, name;       /* in a code object */
    int ascii, non_ascii; /* the characters, in a compact string */
};

enum {
    ABSENT = -1,
    OWNED_BY_C_STACK = 3,
    OBJECT_TYPE = 8,
    TYPE_BASIC_SIZE = 32,
    STRING_LENGTH = 16,
    STRING_STATE = 32,
    STATE_COMPACT = 1 << 5,
    STATE_ASCII = 1 << 6,
    LONGEST_TEXT = 1024,
};

static const struct layout layouts[] = {
    {"3.10.", 24, ABSENT, 24, 32, 96, ABSENT, 104, 112, 48, 72},
    {"3.11.", 56, 8, 48, 32, 56, ABSENT, 112, 120, 48, 72},
    {"3.12.", 56, 0, 8, 0, 56, 70, 112, 120, 40, 56},
    {"3.13.", 72, ABSENT, 8, 0, 56, 70, 112, 120, 40, 56},
};

/* None of these functions needs the GIL. Racing threads store the same values. */
static int (*_Atomic is_initialised)(void);
static const char *(*_Atomic this_thread)(void);
static int (*_Atomic line_at)(const char *code, int offset);
static const char *_Atomic code_type, *_Atomic string_type, *_Atomic version;
static const struct layout *_Atomic layout; /* set last; NULL if there is nothing we can read */

static void *find(const char *name)
{
    void *symbol = dlsym(RTLD_DEFAULT, name);

    if (!symbol)
        dlerror();
    return symbol;
}

bool python_is_loaded(void)
{
    recorder_lock();

    bool found = symbols_find("Py_GetVersion", NULL).count;
    recorder_unlock();
    return found;
}

void python_find(void)
{
    static _Atomic bool searched;
    const char *(*get_version)(void) =
        searched || !python_is_loaded() ? NULL : find("Py_GetVersion");

    if (get_version) {
        version = get_version();
        is_initialised = find("Py_IsInitialized");
        this_thread = find("PyGILState_GetThisThreadState");
        line_at = find("PyCode_Addr2Line");
        code_type = find("PyCode_Type");
        string_type = find("PyUnicode_Type");

        /* Free-threaded and reference-tracing builds have larger objects. */
        bool usable = is_initialised && this_thread && line_at && code_type && string_type &&
                      !find("_Py_DecRefShared") && !find("PyModule_Create2TraceRefs");
        for (size_t i = 0; usable && i < sizeof layouts / sizeof *layouts; i++)
            if (strncmp(version, layouts[i].version, strlen(layouts[i].version)) == 0)
                layout = &layouts[i];
    }
    searched = true;
}

static const char *pointer_at(const char *object, int offset)
{
    const char *pointer;

    memcpy(&pointer, object + offset, sizeof pointer);
    return pointer;
}

static int64_t number_at(const char *object, int offset)
{
    return (int64_t)pointer_at(object, offset);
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

/* Writes at most LONGEST_TEXT bytes with the terminator, and returns their end. */
static char *put_string(char *out, const char *string)
{
    const char *limit = out + LONGEST_TEXT - 4;
    int state = pointer_at(string, OBJECT_TYPE) == string_type ? string[STRING_STATE] : 0;
    int64_t length = state & STATE_COMPACT ? number_at(string, STRING_LENGTH) : 0;
    const char *data = string + (state & STATE_ASCII ? layout->ascii : layout->non_ascii);
    int width = state >> 2 & 7;

    for (int64_t i = 0; i < length && out < limit && width <= 4; i++) {
        uint32_t code = 0;
        memcpy(&code, data + i * width, (size_t)width);
        out = put_character(out, code);
    }
    *out++ = '\0';
    return out;
}

static int line_of(const char *frame, const char *code)
{
    int64_t position = number_at(frame, layout->position);

    if (layout == layouts)
        return line_at(code, 2 * (int32_t)position);
    /* The instructions follow the fixed part of the code object. */
    return line_at(code, (int)(position - (int64_t)code - number_at(code_type, TYPE_BASIC_SIZE)));
}

/* The interpreter's own helper frames have no code, or no lines. */
static void add_frame(struct raw_stack *stack, const char *frame)
{
    static char text[2 * LONGEST_TEXT];
    const char *code = pointer_at(frame, layout->code);

    if ((layout->owner != ABSENT && frame[layout->owner] == OWNED_BY_C_STACK) || !code ||
        pointer_at(code, OBJECT_TYPE) != code_type)
        return;

    int line = line_of(frame, code);
    char *end = put_string(text, pointer_at(code, layout->name));
    end = put_string(end, pointer_at(code, layout->file));

    uint32_t function = line > 0 ? functions_find(text, (size_t)(end - text)) : 0;
    if (function)
        stack->words[stack->count++] = PYTHON_FRAME | (uint64_t)function << 32 | (uint32_t)line;
}

void python_capture(struct raw_stack *stack)
{
    struct journal_header *header = version ? journal_open() : NULL;

    if (header && !header->python_version[0])
        snprintf(header->python_version, sizeof header->python_version, "%.*s",
                 (int)strcspn(version, " "), version);

    /* Once the interpreter is ending, the state of a thread that still runs has been freed. */
    const char *thread = layout && is_initialised() ? this_thread() : NULL;
    const char *frame = thread ? pointer_at(thread, layout->thread_frame) : NULL;
    if (frame && layout->cframe_frame != ABSENT)
        frame = pointer_at(frame, layout->cframe_frame);
    for (int i = 0; frame && i < MAX_FRAMES; i++, frame = pointer_at(frame, layout->previous))
        add_frame(stack, frame);
}
