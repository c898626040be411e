/* Reads from Python's source, by its indentation, which blocks a frame's line lies in. */
#ifndef CUFAULT_HARNESS_SYMBOLS_PYTHON_SOURCE_H
#define CUFAULT_HARNESS_SYMBOLS_PYTHON_SOURCE_H

#include "harness/symbols/frame.h"

/*
 * Returns the innermost class around a Python frame's line, since the frame only has the method's
 * name. It is NULL if there is none, or no source to read.
 */
const char *python_class_of(const struct frame *frame);

struct except_clause {
    int line;
    const char *text;
};

/*
 * Returns the innermost `except` around the frame's line, in its own function, that could catch a
 * lack of memory and does more than pass it on. Its line is 0 if there is none, or no source to
 * read.
 */
struct except_clause python_handler_around(const struct frame *frame);

#endif
