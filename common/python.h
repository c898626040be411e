/* Where CPython keeps what the injector reads in its own process, and the harness in another. */
#ifndef CUFAULT_COMMON_PYTHON_H
#define CUFAULT_COMMON_PYTHON_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

/* Offsets into the structures of one version. */
struct python_layout {
    const char *version;
    int thread_frame;         /* in PyThreadState */
    int cframe_frame;         /* in the _PyCFrame that it leads to, or ABSENT */
    int previous, code;       /* in a frame */
    int position;             /* in a frame: an instruction's address, or in 3.10 its number */
    int owner;                /* in a frame, or ABSENT if every frame runs Python code */
    int file, name;           /* in a code object */
    int first_line, lines;    /* there too */
    int ascii, non_ascii;     /* the characters, in a compact string */
    bool counts_instructions; /* as 3.10 does */
};

enum {
    ABSENT = -1,
    OWNED_BY_C_STACK = 3,
    OBJECT_TYPE = 8,
    OBJECT_LENGTH = 16,
    TYPE_BASIC_SIZE = 32,
    BYTES_DATA = 32,
    LONGEST_TEXT = 1024,
};

/* For a version such as "3.12.1". NULL if it is not known. */
const struct python_layout *python_layout_of(const char *version);

static inline const char *pointer_at(const char *object, int offset)
{
    const char *pointer;

    memcpy(&pointer, object + offset, sizeof pointer);
    return pointer;
}

static inline int64_t number_at(const char *object, int offset)
{
    return (int64_t)pointer_at(object, offset);
}

/*
 * Writes a string object, or for NULL nothing, as UTF-8: at most LONGEST_TEXT bytes with the
 * terminator. Returns their end.
 */
char *python_put_string(char *out, const struct python_layout *layout, const char *string);

#endif
