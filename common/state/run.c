#include "common/state/run.h"

#include <signal.h>
#include <stddef.h>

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

void state_charge(struct state_run *run, struct state_process *process, int64_t change)
{
    int64_t total = atomic_fetch_add(&run->device_bytes, change) + change;
    int64_t peak = run->peak_bytes;

    process->device_bytes += change;
    while (total > peak && !atomic_compare_exchange_weak(&run->peak_bytes, &peak, total))
        continue;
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
