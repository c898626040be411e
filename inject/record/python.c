#include "inject/record/python.h"

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "common/python.h"
#include "common/rare.h"
#include "inject/record/functions.h"
#include "inject/record/journal.h"
#include "inject/record/recorder.h"
#include "inject/record/symbols.h"

/* None of these functions needs the GIL. Racing threads store the same values. */
static int (*_Atomic is_initialised)(void);
static const char *(*_Atomic this_thread)(void);
static int (*_Atomic line_at)(const char *code, int offset);
static const char *_Atomic code_type, *_Atomic string_type, *_Atomic version;
static const struct python_layout
    *_Atomic layout; /* set last; NULL if there is nothing we can read */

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
        layout = usable ? python_layout_of(version) : NULL;
    }
    searched = true;
}

static char *put_string(char *out, const char *string)
{
    return python_put_string(out, layout,
                             pointer_at(string, OBJECT_TYPE) == string_type ? string : NULL);
}

static int line_of(const char *frame, const char *code)
{
    int64_t position = number_at(frame, layout->position);

    if (layout->counts_instructions)
        return line_at(code, 2 * (int32_t)position);
    /* The instructions follow the fixed part of the code object. */
    return line_at(code, (int)(position - (int64_t)code - number_at(code_type, TYPE_BASIC_SIZE)));
}

/* The interpreter's own helper frames have no code, or no lines, and give 0. */
static uint64_t word_of(const char *frame)
{
    static char text[2 * LONGEST_TEXT];
    const char *code = pointer_at(frame, layout->code);

    if ((layout->owner != ABSENT && frame[layout->owner] == OWNED_BY_C_STACK) || !code ||
        pointer_at(code, OBJECT_TYPE) != code_type)
        return 0;

    int line = line_of(frame, code);
    char *end = put_string(text, pointer_at(code, layout->name));
    end = put_string(end, pointer_at(code, layout->file));

    uint32_t function = line > 0 ? functions_find(text, (size_t)(end - text)) : 0;
    return function ? PYTHON_FRAME | (uint64_t)function << 32 | (uint32_t)line : 0;
}

static void publish_thread(struct python_roots *roots, const char *thread)
{
    for (int i = 0; i < PYTHON_THREADS; i++)
        if (roots->threads[i].state == (uintptr_t)thread)
            return;

    uint32_t entry = gettid() == getpid() ? 0 : 1 + roots->others++ % (PYTHON_THREADS - 1);
    roots->code_type = (uintptr_t)code_type;
    roots->threads[entry].id = gettid();
    roots->threads[entry].state = (uintptr_t)thread;
}

bool python_is_found(void)
{
    return version;
}

RARE uint32_t python_capture(uint64_t words[MAX_FRAMES])
{
    struct journal_header *header = journal_open();
    uint32_t count = 0;
    if (header && !header->python_version[0])
        snprintf(header->python_version, sizeof header->python_version, "%.*s",
                 (int)strcspn(version, " "), version);

    /* Once the interpreter is ending, the state of a thread that still runs has been freed. */
    const char *thread = layout && is_initialised() ? this_thread() : NULL;
    const char *frame = thread ? pointer_at(thread, layout->thread_frame) : NULL;
    if (header && thread)
        publish_thread(&header->python, thread);
    if (frame && layout->cframe_frame != ABSENT)
        frame = pointer_at(frame, layout->cframe_frame);
    for (int i = 0; frame && i < MAX_FRAMES; i++, frame = pointer_at(frame, layout->previous)) {
        words[count] = word_of(frame);
        count += words[count] != 0;
    }
    return count;
}
