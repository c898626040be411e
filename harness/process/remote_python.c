#include "harness/process/remote_python.h"

#include <sys/uio.h>

#include "common/python.h"
#include "common/sizes.h"

enum {
    HEAD = 256, /* more than any offset that is read of a frame or a code object */
    LONGEST_LINE_TABLE = 1 << 20,
    PAGE = 4096,
};

struct interpreter {
    pid_t process;
    const struct python_layout *layout;
    uint64_t code_type;
};

/* Zeros for whatever cannot be read. Page by page, as an object may lie at the end of a mapping. */
static const char *fetch(const struct interpreter *python, const char *address, size_t size)
{
    char *copy = allocate(size);

    for (size_t done = 0; address && done < size;) {
        size_t length = least(size - done, PAGE - ((uintptr_t)address + done) % PAGE);
        struct iovec here = {copy + done, length};
        struct iovec there = {(char *)address + done, length};

        if (process_vm_readv(python->process, &here, 1, &there, 1, 0) < 0)
            break;
        done += length;
    }
    return copy;
}

static const char *fetch_string(const struct interpreter *python, const char *address)
{
    char text[LONGEST_TEXT];

    python_put_string(text, python->layout, fetch(python, address, HEAD + 4 * LONGEST_TEXT));
    return format("%s", text);
}

/* Pairs of a number of code bytes and a change of the line. */
static int change_in_3_10(const uint8_t *table, size_t size, int64_t offset)
{
    int change = 0;

    for (size_t i = 0; i + 1 < size && offset >= 0; i += 2) {
        change += (int8_t)table[i + 1] == INT8_MIN ? 0 : (int8_t)table[i + 1];
        offset -= table[i];
    }
    return change;
}

/* Six bits to a byte, lowest first. The lowest of all is the sign. */
static int signed_number(const uint8_t *bytes, size_t size)
{
    unsigned value = 0;

    for (size_t i = 0; i < least(size, 5) && (!i || bytes[i - 1] & 64); i++)
        value |= (bytes[i] & 63U) << 6 * i;
    return value & 1 ? -(int)(value >> 1) : (int)(value >> 1);
}

/* An entry starts with the only byte that has its top bit set: its form, and a number of words. */
static int change_in_later_versions(const uint8_t *table, size_t size, int64_t offset)
{
    enum {
        SAME_LINE = 10,
        NO_COLUMNS = 13,
        LONG_FORM = 14
    };
    unsigned change = 0;

    for (size_t i = 0; i < size && offset >= 0; i++) {
        int form = table[i] >> 3 & 15;

        if (table[i] < 128)
            continue;
        if (form == NO_COLUMNS || form == LONG_FORM)
            change += (unsigned)signed_number(table + i + 1, size - i - 1);
        else if (form > SAME_LINE && form < NO_COLUMNS)
            change += (unsigned)(form - SAME_LINE);
        offset -= 2 * (int64_t)((table[i] & 7) + 1);
    }
    return (int)change;
}

static int line_of(const struct interpreter *python, const char *frame, const char *code)
{
    const struct python_layout *layout = python->layout;
    const char *lines = pointer_at(code, layout->lines);
    size_t size =
        least((uint64_t)number_at(fetch(python, lines, HEAD), OBJECT_LENGTH), LONGEST_LINE_TABLE);
    const uint8_t *table = (const uint8_t *)fetch(python, lines, BYTES_DATA + size) + BYTES_DATA;
    int64_t position = number_at(frame, layout->position);
    int first = (int32_t)number_at(code, layout->first_line);

    if (layout->counts_instructions)
        return first + change_in_3_10(table, size, 2 * (int64_t)(int32_t)position);

    /* The instructions follow the fixed part of the code object. */
    const char *type = fetch(python, pointer_at(code, OBJECT_TYPE), HEAD);
    int64_t start = number_at(frame, layout->code) + number_at(type, TYPE_BASIC_SIZE);
    return first + change_in_later_versions(table, size, position - start);
}

static void add_frame(const struct interpreter *python, const char *frame, frame_list *frames)
{
    const struct python_layout *layout = python->layout;
    const char *code = fetch(python, pointer_at(frame, layout->code), HEAD);

    if ((layout->owner == ABSENT || frame[layout->owner] != OWNED_BY_C_STACK) &&
        (uint64_t)number_at(code, OBJECT_TYPE) == python->code_type)
        PUSH(*frames, (struct frame){
                          .function = fetch_string(python, pointer_at(code, layout->name)),
                          .file = fetch_string(python, pointer_at(code, layout->file)),
                          .line = line_of(python, frame, code),
                          .is_python = true,
                      });
}

static const char *state_of(const struct python_roots *roots, pid_t process, pid_t thread)
{
    for (int i = 0; i < PYTHON_THREADS; i++)
        if (thread == (i ? roots->threads[i].id : process))
            return pointer_at((const char *)&roots->threads[i].state, 0);
    return NULL;
}

void remote_python_frames(const struct journal_header *journal, pid_t process, pid_t thread,
                          frame_list *frames)
{
    struct interpreter python = {process, python_layout_of(COPY_FIELD(journal->python_version)),
                                 journal->python.code_type};
    const char *state = state_of(&journal->python, process, thread);

    if (!python.layout || !state)
        return;

    const char *address = pointer_at(fetch(&python, state, HEAD), python.layout->thread_frame);
    if (python.layout->cframe_frame != ABSENT)
        address = pointer_at(fetch(&python, address, HEAD), python.layout->cframe_frame);
    for (int i = 0; address && i < MAX_FRAMES; i++) {
        const char *frame = fetch(&python, address, HEAD);

        add_frame(&python, frame, frames);
        address = pointer_at(frame, python.layout->previous);
    }
}
