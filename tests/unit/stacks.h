/* Builds stacks for tests from text. */
#ifndef CUFAULT_TESTS_UNIT_STACKS_H
#define CUFAULT_TESTS_UNIT_STACKS_H

#include <stdlib.h>
#include <string.h>

#include "harness/symbols/stack.h"

/* A frame is FUNCTION@MODULE, where the function may be empty, or FUNCTION@FILE#LINE. */
static inline struct frame frame_of(const char *text)
{
    const char *at = strchr(text, '@');
    const char *hash = strchr(text, '#');
    struct frame frame = {.function = at > text ? copy_text(text, (size_t)(at - text)) : NULL,
                          .module = hash ? "/bin/app" : format("/lib/%s", at + 1)};

    if (hash) {
        frame.file = copy_text(at + 1, (size_t)(hash - at - 1));
        frame.line = (int)strtol(hash + 1, NULL, 10);
        frame.is_python = strstr(frame.file, ".py") != NULL;
    }
    return frame;
}

/* Frames are space-separated, innermost first. */
static inline struct stack stack_of(const char *text)
{
    text_list words = split(text, ' ');
    frame_list frames = {0};

    FOR_EACH (word, words)
        PUSH(frames, frame_of(*word));
    return stack_from_frames(frames);
}

#endif
