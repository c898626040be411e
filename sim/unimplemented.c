#include "sim/unimplemented.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    NOT_SUPPORTED = 801,
    LONGEST_LOG = 1 << 16, /* a program may retry without end */
};

/* The program may clear its environment before it makes the call. */
static const char *first_path;

__attribute__((constructor)) static void remember_path(void)
{
    first_path = getenv("CUFAULT_SIM_LOG");
}

unsigned unimplemented(const char *name)
{
    const char *current_path = getenv("CUFAULT_SIM_LOG");
    const char *path = current_path ? current_path : first_path;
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
