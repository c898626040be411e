#include "common/python.h"

#include <string.h>

#include "common/hash.h"
#include "common/sizes.h"

/* Offsets into the structures of one version. */
struct python_layout {
    const char *version;
    bool is_free_threaded;
    bool counts_instructions; /* as 3.10 does */

    int thread_frame;   /* in PyThreadState */
    int cframe_frame;   /* in the _PyCFrame that it leads to, or ABSENT */
    int previous, code; /* in a frame */
    int position;       /* in a frame: an instruction's address, or in 3.10 its number */
    int owner;          /* in a frame, or ABSENT if every frame runs Python code */

    /* These are in objects, and are given as for a build with the GIL: see object_at(). */
    int file, name, first_line, lines; /* in a code object */
    int serial;           /* in a code object, a number that no other has; 0 before 3.12 */
    int ascii, non_ascii; /* the characters, in a compact string */
    int width_bit; /* where a string's flags start: three bits of width, then compact and ASCII */

    /* Only where each thread runs its own copy of the bytecode. */
    int copy_index; /* in a frame */
    int copies;     /* in a code object */
};

enum {
    ABSENT = -1,
    /* The head of every object is so much longer in a free-threaded build. */
    FREE_THREADED_EXTRA = 16,
    OBJECT_TYPE = 8,
    OBJECT_LENGTH = 16,
    TYPE_BASIC_SIZE = 32,
    BYTES_DATA = 32,
    STRING_STATE = 32,
    COPIES_ENTRIES = 8,
    FIRST_HELPER_OWNER = 3, /* frames of this owner and later ones belong to the interpreter */
    REFERENCE_TAGS = 3,     /* the low bits of a frame's pointer to its code, from 3.14 on */
    HEAD = 256,             /* more than any of these offsets */
    LONGEST_LINE_TABLE = 1 << 24,
};

#define CODE_SINCE_3_12                                                                  \
    .file = 112, .name = 120, .first_line = 68, .lines = 136, .serial = 92, .ascii = 40, \
    .non_ascii = 56
#define SINCE_3_13 \
    .thread_frame = 72, .cframe_frame = ABSENT, .previous = 8, .position = 56, CODE_SINCE_3_12
#define SINCE_3_14 SINCE_3_13, .owner = 74, .width_bit = 2
#define FREE_THREADED_SINCE_3_14 \
    true, SINCE_3_13, .owner = 78, .width_bit = 8, .copy_index = 72, .copies = 208

// clang-format off
static const struct python_layout layouts[] = {
    {"3.10.", .thread_frame = 24, .cframe_frame = ABSENT, .previous = 24, .code = 32,
     .position = 96, .owner = ABSENT, .file = 104, .name = 112, .first_line = 40, .lines = 120,
     .ascii = 48, .non_ascii = 72, .width_bit = 2, .counts_instructions = true},
    {"3.11.", .thread_frame = 56, .cframe_frame = 8, .previous = 48, .code = 32,
     .position = 56, .owner = ABSENT, .file = 112, .name = 120, .first_line = 72, .lines = 136,
     .ascii = 48, .non_ascii = 72, .width_bit = 2},
    {"3.12.", .thread_frame = 56, .cframe_frame = 0, .previous = 8, .code = 0,
     .position = 56, .owner = 70, CODE_SINCE_3_12, .width_bit = 2},
    {"3.13.", SINCE_3_13, .owner = 70, .width_bit = 2},
    {"3.13.", true, SINCE_3_13, .owner = 70, .width_bit = 2},
    {"3.14.", SINCE_3_14},
    {"3.14.", FREE_THREADED_SINCE_3_14},
    {"3.15.", SINCE_3_14},
    {"3.15.", FREE_THREADED_SINCE_3_14},
};
// clang-format on

/* The structures still change between the alpha releases of a version, such as 3.15.0a2. */
const struct python_layout *python_layout_of(const char *version)
{
    bool is_free_threaded = strchr(version, 't');

    for (size_t i = 0; i < sizeof layouts / sizeof *layouts && !strchr(version, 'a'); i++)
        if (strncmp(version, layouts[i].version, strlen(layouts[i].version)) == 0 &&
            layouts[i].is_free_threaded == is_free_threaded)
            return &layouts[i];
    return NULL;
}

static const char *pointer_at(const char *structure, int64_t offset)
{
    const char *pointer;

    memcpy(&pointer, structure + offset, sizeof pointer);
    return pointer;
}

static int32_t int_at(const char *structure, int64_t offset)
{
    int32_t number;

    memcpy(&number, structure + offset, sizeof number);
    return number;
}

static int64_t number_at(const char *structure, int64_t offset)
{
    return (int64_t)pointer_at(structure, offset);
}

static const char *read_at(const struct python_reader *reader, const char *address, size_t size)
{
    return reader->fetch ? reader->fetch(reader, address, size) : address;
}

/* Reads an object without the extra head of a free-threaded build, so the same offsets apply. */
static const char *object_at(const struct python_reader *reader, const char *address, size_t size)
{
    return read_at(reader, address + (reader->layout->is_free_threaded ? FREE_THREADED_EXTRA : 0),
                   size);
}

/* Writes a character as UTF-8. A surrogate stands for a byte of a file name that was not UTF-8. */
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

struct characters {
    const char *data;
    int64_t length;
    int width;
};

/* An instance of a subclass of str is not compact, and gives no characters. */
static struct characters characters_of(const struct python_reader *reader, const char *address)
{
    enum {
        WIDTH = 7,
        COMPACT = 1 << 3,
        ASCII = 1 << 4,
    };
    const struct python_layout *layout = reader->layout;
    const char *string = object_at(reader, address, HEAD + 4 * PYTHON_LONGEST_TEXT);
    int state = int_at(string, STRING_STATE) >> layout->width_bit;
    bool is_readable = state & COMPACT && (state & WIDTH) <= 4;

    return (struct characters){string + (state & ASCII ? layout->ascii : layout->non_ascii),
                               is_readable ? number_at(string, OBJECT_LENGTH) : 0, state & WIDTH};
}

/* Writes a string object as UTF-8, and returns the end of its terminator. */
static char *put_string(const struct python_reader *reader, char *out, const char *address)
{
    struct characters text = characters_of(reader, address);
    const char *limit = out + PYTHON_LONGEST_TEXT - 4;

    for (int64_t i = 0; i < text.length && out < limit; i++) {
        uint32_t code = 0;

        memcpy(&code, text.data + i * text.width, (size_t)text.width);
        out = put_character(out, code);
    }
    *out++ = '\0';
    return out;
}

/* The table has pairs of a number of code bytes and a change of the line. 0 if there is no line. */
static int line_in_3_10(int first, const uint8_t *table, size_t size, int64_t offset)
{
    unsigned line = (unsigned)first;
    bool has_line = true;

    for (size_t i = 0; i + 1 < size && offset >= 0; i += 2) {
        has_line = (int8_t)table[i + 1] != INT8_MIN;
        line += has_line ? (unsigned)(int8_t)table[i + 1] : 0;
        offset -= table[i];
    }
    return has_line ? (int)line : 0;
}

/* A number has six bits in each byte, lowest first. The lowest bit of all is the sign. */
static int signed_number(const uint8_t *bytes, size_t size)
{
    unsigned value = 0;

    for (size_t i = 0; i < min_u64(size, 5) && (!i || bytes[i - 1] & 64); i++)
        value |= (bytes[i] & 63U) << 6 * i;
    return value & 1 ? -(int)(value >> 1) : (int)(value >> 1);
}

/* An entry starts with the only byte that has its top bit set: its form, and a number of words. */
static int line_since_3_11(int first, const uint8_t *table, size_t size, int64_t offset)
{
    enum {
        SAME_LINE = 10,
        NO_COLUMNS = 13,
        LONG_FORM = 14,
        NO_LINE = 15,
    };
    unsigned line = (unsigned)first;
    int form = SAME_LINE;

    for (size_t i = 0; i < size && offset >= 0; i++) {
        if (table[i] < 128)
            continue;
        form = table[i] >> 3 & 15;
        if (form == NO_COLUMNS || form == LONG_FORM)
            line += (unsigned)signed_number(table + i + 1, size - i - 1);
        else if (form > SAME_LINE && form < NO_COLUMNS)
            line += (unsigned)(form - SAME_LINE);
        offset -= 2 * (int64_t)((table[i] & 7) + 1);
    }
    return form == NO_LINE || offset >= 0 ? 0 : (int)line;
}

static const char *code_of(const struct python_layout *layout, const char *frame)
{
    const char *reference = pointer_at(frame, layout->code);

    return reference - ((uintptr_t)reference & REFERENCE_TAGS);
}

/* The address of the first instruction of the bytecode that the frame runs. */
static int64_t start_of_bytecode(const struct python_reader *reader, const char *frame,
                                 const char *code)
{
    const struct python_layout *layout = reader->layout;

    if (layout->copies) {
        int64_t entry =
            COPIES_ENTRIES + (int64_t)sizeof(void *) * int_at(frame, layout->copy_index);

        return number_at(read_at(reader, pointer_at(code, layout->copies) + entry, HEAD), 0);
    }

    /* The instructions follow the fixed part of the code object. */
    const char *type = object_at(reader, pointer_at(code, OBJECT_TYPE), HEAD);
    return (int64_t)code_of(layout, frame) + number_at(type, TYPE_BASIC_SIZE);
}

static int line_of(const struct python_reader *reader, const char *frame, const char *code)
{
    const struct python_layout *layout = reader->layout;
    const char *lines = pointer_at(code, layout->lines);
    size_t size = min_u64((uint64_t)number_at(object_at(reader, lines, HEAD), OBJECT_LENGTH),
                          LONGEST_LINE_TABLE);
    const uint8_t *table =
        (const uint8_t *)object_at(reader, lines, BYTES_DATA + size) + BYTES_DATA;
    int first = int_at(code, layout->first_line);

    if (layout->counts_instructions)
        return line_in_3_10(first, table, size, 2 * (int64_t)int_at(frame, layout->position));

    int64_t offset = number_at(frame, layout->position) - start_of_bytecode(reader, frame, code);
    return line_since_3_11(first, table, size, offset);
}

const char *python_first_frame(const struct python_reader *reader, const char *thread)
{
    const struct python_layout *layout = reader->layout;
    const char *frame = pointer_at(read_at(reader, thread, HEAD), layout->thread_frame);

    if (frame && layout->cframe_frame != ABSENT)
        return pointer_at(read_at(reader, frame, HEAD), layout->cframe_frame);
    return frame;
}

const char *python_next_frame(const struct python_reader *reader, const char *frame)
{
    return pointer_at(read_at(reader, frame, HEAD), reader->layout->previous);
}

/* Returns the frame's code object, or NULL for a helper frame. */
static const char *read_code(const struct python_reader *reader, const char *fields)
{
    const struct python_layout *layout = reader->layout;

    if ((layout->owner != ABSENT && fields[layout->owner] >= FIRST_HELPER_OWNER) ||
        !code_of(layout, fields))
        return NULL;

    const char *code = object_at(reader, code_of(layout, fields), HEAD);
    return (uintptr_t)pointer_at(code, OBJECT_TYPE) == reader->code_type ? code : NULL;
}

/* The last word overlaps the one before it, or the object's head. */
static uint64_t mix_words(uint64_t key, const char *data, int64_t size)
{
    for (int64_t i = 0; i < size; i += 8)
        key = key * HASH_START + (uint64_t)number_at(data, i + 8 <= size ? i : size - 8);
    return hash_mix(key, (uint64_t)size);
}

static uint64_t mix_string(uint64_t key, const struct python_reader *reader, const char *address)
{
    struct characters text = characters_of(reader, address);

    return mix_words(key, text.data,
                     (int64_t)min_u64((uint64_t)(text.length * text.width), PYTHON_LONGEST_TEXT));
}

static uint64_t mix_contents(const struct python_reader *reader, const char *code)
{
    enum {
        LINE_BYTES = 64
    };
    const struct python_layout *layout = reader->layout;
    const char *lines = object_at(reader, pointer_at(code, layout->lines), HEAD);
    int64_t size = number_at(lines, OBJECT_LENGTH);
    uint64_t key = (uint64_t)size << 32 | (uint32_t)int_at(code, layout->first_line);

    key = mix_words(key, lines + BYTES_DATA, size < LINE_BYTES ? size : LINE_BYTES);
    key = mix_string(key, reader, pointer_at(code, layout->name));
    return mix_string(key, reader, pointer_at(code, layout->file));
}

/* New code may take the very address of code that was freed, so that alone does not tell it. */
uint64_t python_frame_key(const struct python_reader *reader, const char *frame)
{
    const struct python_layout *layout = reader->layout;
    const char *fields = read_at(reader, frame, HEAD);
    const char *code = read_code(reader, fields);

    if (!code)
        return 0;

    uint64_t serial = layout->serial ? (uint32_t)int_at(code, layout->serial) : 0;
    uint64_t place =
        (uint64_t)int_at(fields, layout->position) << 32 ^ (uintptr_t)code_of(layout, fields);
    return hash_mix(place, serial ? serial : mix_contents(reader, code));
}

bool python_read_frame(const struct python_reader *reader, const char *frame,
                       struct python_frame *found)
{
    const struct python_layout *layout = reader->layout;
    const char *fields = read_at(reader, frame, HEAD);
    const char *code = read_code(reader, fields);

    if (!code)
        return false;

    char *end = put_string(reader, found->text, pointer_at(code, layout->name));
    end = put_string(reader, end, pointer_at(code, layout->file));
    found->size = (size_t)(end - found->text);
    found->line = line_of(reader, fields, code);
    return found->line > 0;
}
