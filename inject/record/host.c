#include "inject/record/host.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

uint64_t host_resident_bytes(void)
{
    int saved_errno = errno;
    char line[128] = "";
    int file = open("/proc/self/statm", O_RDONLY | O_CLOEXEC);

    if (file >= 0) {
        if (read(file, line, sizeof line - 1) < 0)
            line[0] = '\0';
        close(file);
    }

    /* "size resident ...", in pages. */
    uint64_t pages = strtoull(line + strcspn(line, " "), NULL, 10);
    errno = saved_errno;
    return pages * (uint64_t)getpagesize();
}
