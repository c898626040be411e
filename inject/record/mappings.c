#include "inject/record/mappings.h"

#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "common/uncancelled.h"

/* "start-end permissions offset device inode path" */
static const char *path_in(const char *line, uintptr_t address)
{
    char *rest;
    uintptr_t start = strtoull(line, &rest, 16);
    uintptr_t end = *rest ? strtoull(rest + 1, &rest, 16) : 0;

    return address >= start && address < end ? strchr(rest, '/') : NULL;
}

static const char *search(int file, uintptr_t address)
{
    /* Too large for a thread with a small stack. */
    static char chunk[4096], line[PATH_MAX + 128];
    size_t length = 0;

    for (ssize_t count; (count = read(file, chunk, sizeof chunk)) > 0;) {
        for (ssize_t i = 0; i < count; i++) {
            if (chunk[i] != '\n') {
                line[length] = chunk[i];
                length += length < sizeof line - 1;
                continue;
            }
            line[length] = '\0';
            length = 0;

            const char *path = path_in(line, address);
            if (path)
                return path;
        }
    }
    return NULL;
}

const char *mappings_path_at(uintptr_t address)
{
    int state = uncancelled_begin();
    int file = open("/proc/thread-self/maps", O_RDONLY | O_CLOEXEC);
    const char *path = file < 0 ? NULL : search(file, address);

    if (file >= 0)
        close(file);
    uncancelled_end(state);
    return path;
}
