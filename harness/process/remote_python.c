#include "harness/process/remote_python.h"

#include <string.h>
#include <sys/uio.h>

#include "common/python.h"
#include "common/sizes.h"

enum {
    PAGE = 4096
};

/* Zeros for whatever cannot be read. Page by page, as an object may lie at the end of a mapping. */
static const char *fetch(const struct python_reader *python, const char *address, size_t size)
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

static const char *state_of(const struct python_roots *roots, pid_t process, pid_t thread)
{
    for (int i = 0; i < PYTHON_THREADS; i++)
        if (thread == (i ? roots->threads[i].id : process))
            return (const char *)roots->threads[i].state; // NOLINT(performance-no-int-to-ptr)
    return NULL;
}

void remote_python_frames(const struct journal_header *journal, pid_t process, pid_t thread,
                          frame_list *frames)
{
    struct python_reader python = {python_layout_of(COPY_FIELD(journal->python_version)),
                                   journal->python.code_type, fetch, process};
    const char *state = state_of(&journal->python, process, thread);
    const char *frame = python.layout && state ? python_first_frame(&python, state) : NULL;
    struct python_frame found;

    for (int i = 0; frame && i < MAX_FRAMES; i++, frame = python_next_frame(&python, frame))
        if (python_read_frame(&python, frame, &found))
            PUSH(*frames, (struct frame){
                              .function = format("%s", found.text),
                              .file = format("%s", found.text + strlen(found.text) + 1),
                              .line = found.line,
                              .is_python = true,
                          });
}
