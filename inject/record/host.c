#include "inject/record/host.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "common/proc.h"

uint64_t host_resident_bytes(void)
{
    int saved_errno = errno;
    char line[128];

    proc_read("/proc/self/statm", line, sizeof line);

    /* "size resident ...", in pages. */
    uint64_t pages = strtoull(line + strcspn(line, " "), NULL, 10);
    errno = saved_errno;
    return pages * (uint64_t)getpagesize();
}

void host_admit_tracer(int pid)
{
    int saved_errno = errno;

    prctl(PR_SET_PTRACER, pid);
    errno = saved_errno;
}
