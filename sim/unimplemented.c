#include "sim/unimplemented.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    NOT_SUPPORTED = 801,
    LONGEST_LOG = 1 << 16, /* a program may retry without end */
};

unsigned unimplemented(const char *name)
{
    const char *path = getenv("CUFAULT_SIM_LOG");
    int log = path ? open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600) : -1;

    if (log < 0) {
        fprintf(stderr, "cufault: the simulated device does not implement %s\n", name);
        return NOT_SUPPORTED;
    }
    if (lseek(log, 0, SEEK_END) < LONGEST_LOG)
        dprintf(log, "%s\n", name);
    close(log);
    return NOT_SUPPORTED;
}
