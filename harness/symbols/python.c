#include "harness/symbols/python.h"

#include <string.h>

/* An interpreter that is built for tail calls has a function for each instruction. */
static bool is_evaluation(const struct frame *frame)
{
    return starts_with(frame->function, "_PyEval_") ||
           starts_with(frame->function, "PyEval_Eval") ||
           starts_with(frame->function, "_TAIL_CALL_");
}

/* Which of the interpreter's functions lie between two calls changes as it warms up. */
static bool is_machinery(const struct frame *frame)
{
    const char *module = frame->module ? file_name(frame->module) : "";

    return frame_is_system(frame) || starts_with(module, "python") ||
           starts_with(module, "libpython") || starts_with(module, "_ctypes.") ||
           starts_with(module, "libffi") || starts_with(frame->function, "_Py");
}

bool python_is_running(const frame_list *native)
{
    FOR_EACH (frame, *native)
        if (is_evaluation(frame))
            return true;
    return false;
}

frame_list python_merge(const frame_list *native, const frame_list *python)
{
    frame_list frames = {0};
    size_t inner = 0;

    for (; inner < native->count && !is_evaluation(&native->items[inner]); inner++)
        if (!is_machinery(&native->items[inner]))
            PUSH(frames, native->items[inner]);
    FOR_EACH (frame, *python)
        PUSH(frames, *frame);
    for (size_t i = inner; i < native->count; i++)
        if (!is_machinery(&native->items[i]))
            PUSH(frames, native->items[i]);
    return frames;
}

bool python_is_installed(const struct frame *frame)
{
    return frame->is_python &&
           (strstr(frame->file, "/site-packages/") || strstr(frame->file, "/dist-packages/") ||
            strstr(frame->file, "/lib/python3") || starts_with(frame->file, "<frozen "));
}
