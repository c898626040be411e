/*
 * Reads CPython's frames from its structures: the injector in its own process, and the harness in
 * another. Nothing here calls the interpreter, so the thread need not hold the GIL.
 */
#ifndef CUFAULT_COMMON_PYTHON_H
#define CUFAULT_COMMON_PYTHON_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The versions that have a layout, as a message names them. */
#define PYTHON_VERSIONS "CPython 3.10 to 3.15"

enum {
    PYTHON_LONGEST_TEXT = 1024
};

struct python_layout;

struct python_reader {
    const struct python_layout *layout;
    uintptr_t code_type; /* the address of PyCode_Type */
    /* Gives `size` bytes of the interpreter's memory, or a copy. NULL in the process itself. */
    const char *(*fetch)(const struct python_reader *reader, const char *address, size_t size);
    int process; /* for `fetch` */
};

struct python_frame {
    int line;
    size_t size;                        /* of the text */
    char text[2 * PYTHON_LONGEST_TEXT]; /* the function's name and its file, each terminated */
};

/* For a version such as "3.12.1", or "3.14.0t" for a free-threaded build. NULL if it is unknown. */
const struct python_layout *python_layout_of(const char *version);

/* The innermost frame of a PyThreadState, and the frame that called a frame. NULL at the end. */
const char *python_first_frame(const struct python_reader *reader, const char *thread);
const char *python_next_frame(const struct python_reader *reader, const char *frame);

/*
 * A number that is the same whenever a frame is at the same place in the same code, and far cheaper
 * to get than that place. It is 0 for a helper frame.
 */
uint64_t python_frame_key(const struct python_reader *reader, const char *frame);

/* False for the interpreter's own helper frames, which have no code or no lines. */
bool python_read_frame(const struct python_reader *reader, const char *frame,
                       struct python_frame *found);

#endif
