/* Finds the class of a Python method in its source, since a frame only has the method's name. */
#ifndef CUFAULT_HARNESS_SYMBOLS_PYTHON_CLASS_H
#define CUFAULT_HARNESS_SYMBOLS_PYTHON_CLASS_H

#include "harness/symbols/frame.h"

/* The innermost class around the frame's line. NULL if there is none, or no source to read. */
const char *python_class_of(const struct frame *frame);

#endif
