#include "inject/hooks/debugger.h"

#include <string.h>
#include <unistd.h>

#include "common/proc.h"
#include "common/uncancelled.h"
#include "inject/record/host.h"
#include "inject/record/session.h"

enum {
    PAUSE_US = 10000
};

static bool is_traced(void)
{
    char status[1024];

    proc_read("/proc/thread-self/status", status, sizeof status);
    return strstr(status, "\nTracerPid:") && !strstr(status, "\nTracerPid:\t0\n");
}

void debugger_await(void)
{
    struct state_run *run = session.run;

    if (run->debuggee != DEBUGGER_WANTED)
        return;
    host_admit_tracer(run->harness_pid);
    if (atomic_compare_exchange_strong(&run->debuggee, &(int32_t){DEBUGGER_WANTED}, getpid()))
        while (run->debuggee != DEBUGGER_GONE && !is_traced())
            uncancelled_sleep(PAUSE_US);
}
