#include "common/proc.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/uncancelled.h"

void proc_read(const char *path, char *text, size_t size)
{
    int state = uncancelled_begin();
    int file = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t length = file < 0 ? 0 : read(file, text, size - 1);

    if (file >= 0)
        close(file);
    uncancelled_end(state);
    text[length > 0 ? length : 0] = '\0';
}

int proc_find(const char *path, char separator, char *item, size_t size,
              bool (*is_wanted)(const char *item, void *data), void *data)
{
    int state = uncancelled_begin();
    int file = open(path, O_RDONLY | O_CLOEXEC);
    int found = file < 0 ? -1 : 0;
    size_t length = 0;
    char chunk[1024];

    for (ssize_t count; !found && (count = read(file, chunk, sizeof chunk)) > 0;) {
        for (ssize_t i = 0; !found && i < count; i++) {
            bool ends = chunk[i] == separator;

            item[length] = (char)(ends ? '\0' : chunk[i]);
            length = ends ? 0 : length + (length < size - 1);
            found = ends && is_wanted(item, data);
        }
    }
    if (file >= 0)
        close(file);
    uncancelled_end(state);
    return found;
}

/* "pid (name) state parent ...", where the name may hold anything. */
static const char *field_at(const char *line, int number)
{
    const char *place = strrchr(line, ')');

    for (int field = 2; place && field < number; field++)
        place = strchr(place + 1, ' ');
    return place ? place + 1 : "";
}

struct proc_status proc_status(int pid)
{
    enum {
        STATE = 3,
        PARENT = 4,
        THREADS = 20,
    };
    char path[32];
    char line[512];

    snprintf(path, sizeof path, "/proc/%d/stat", pid);
    proc_read(path, line, sizeof line);
    return (struct proc_status){
        .state = *field_at(line, STATE),
        .parent = (int)strtol(field_at(line, PARENT), NULL, 10),
        .threads = (int)strtol(field_at(line, THREADS), NULL, 10),
    };
}
