#include "common/state/run.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct state_process *state_find_process(struct state_run *run, int pid)
{
    for (uint32_t i = run->process_count; i-- > 0;) {
        struct state_process *process = &run->processes[i];
        if ((process->flags & PROCESS_LISTED) && process->pid == pid)
            return process->flags & PROCESS_REAPED ? NULL : process;
    }
    return NULL;
}

bool state_is_running(const struct state_process *process)
{
    return !(process->flags & (PROCESS_REAPED | PROCESS_REPLACED)) && process->pid > 0 &&
           kill(process->pid, 0) == 0;
}

/* A first thread that has ended is a zombie too, while the others run on. */
bool state_has_died(const struct state_process *process)
{
    enum {
        FIELDS_FROM_STATE_TO_THREADS = 17
    };
    char line[512];

    if (process->pid <= 0 || (kill(process->pid, 0) != 0 && errno == ESRCH))
        return true;
    snprintf(line, sizeof line, "/proc/%d/stat", process->pid);

    int file = open(line, O_RDONLY | O_CLOEXEC);
    ssize_t size = file < 0 ? 0 : read(file, line, sizeof line - 1);
    if (file >= 0)
        close(file);
    line[size > 0 ? size : 0] = '\0';

    /* "pid (name) state ...", where the name may hold anything. */
    const char *field = strrchr(line, ')');
    if (!field || strncmp(field, ") Z", 3) != 0)
        return false;
    for (int i = 0; field && i <= FIELDS_FROM_STATE_TO_THREADS; i++)
        field = strchr(field + 1, ' ');
    return !field || strtol(field, NULL, 10) <= 1;
}

void state_raise(_Atomic uint64_t *peak, uint64_t value)
{
    uint64_t known = *peak;

    while (value > known && !atomic_compare_exchange_weak(peak, &known, value))
        continue;
}

void state_charge(struct state_run *run, struct state_process *process, int64_t change)
{
    int64_t total = atomic_fetch_add(&run->device_bytes, change) + change;

    process->device_bytes += change;
    if (total > 0)
        state_raise(&run->peak_bytes, (uint64_t)total);
}

void state_end_process(struct state_run *run, struct state_process *process, enum process_flag how)
{
    process->flags |= how;
    run->device_bytes -= atomic_exchange(&process->device_bytes, 0);
}

void state_reap(struct state_run *run, int pid, int wait_status)
{
    struct state_process *process = state_find_process(run, pid);
    if (!process)
        return;
    process->wait_status = wait_status;
    state_end_process(run, process, PROCESS_REAPED);
}
