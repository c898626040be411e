#include "common/state/run.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stddef.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/proc.h"
#include "common/sizes.h"

struct state_process *state_find_process(struct state_run *run, int pid)
{
    for (uint32_t i = (uint32_t)min_u64(run->process_count, MAX_PROCESSES); i-- > 0;) {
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
    if (process->pid <= 0 || (kill(process->pid, 0) != 0 && errno == ESRCH))
        return true;

    struct proc_status status = proc_status(process->pid);
    return status.state == 'Z' && status.threads <= 1;
}

void state_raise(_Atomic uint64_t *peak, uint64_t value)
{
    uint64_t known = *peak;

    while (value > known && !atomic_compare_exchange_weak(peak, &known, value))
        continue;
}

int64_t state_device_bytes(const struct state_run *run)
{
    return (int64_t)((uint64_t)run->first_bytes + (uint64_t)run->other_bytes);
}

static uint32_t number_of(const struct state_run *run, const struct state_process *process)
{
    return (uint32_t)(process - run->processes) + 1;
}

void state_charge(struct state_run *run, struct state_process *process, int64_t change)
{
    if (!run->first_holder)
        atomic_compare_exchange_strong(&run->first_holder, &(uint32_t){0}, number_of(run, process));
    if (run->first_holder == number_of(run, process)) {
        atomic_store_explicit(&run->first_bytes, run->first_bytes + change, memory_order_release);
    } else {
        run->other_bytes += change;
        process->device_bytes += change;
    }

    int64_t total = change > 0 ? state_device_bytes(run) : 0;
    if (total > 0)
        state_raise(&run->peak_bytes, (uint64_t)total);
}

void state_end_process(struct state_run *run, struct state_process *process, enum process_flag how)
{
    process->ended_at = process->flags & PROCESS_ENDS ? process->ended_at : now();
    process->flags |= how;
    run->other_bytes -= atomic_exchange(&process->device_bytes, 0);
    if (run->first_holder == number_of(run, process))
        run->first_bytes = 0;
}

void state_reap(struct state_run *run, int pid, int wait_status)
{
    struct state_process *process = state_find_process(run, pid);

    if (!process && WIFSIGNALED(wait_status) && WTERMSIG(wait_status) == SIGKILL)
        run->gaps |= GAP_KILLED_EARLY;
    if (!process)
        return;
    process->wait_status = wait_status;
    state_end_process(run, process, PROCESS_REAPED);
}

static void remove_folder(int parent, const char *name)
{
    int file = openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    DIR *folder = file < 0 ? NULL : fdopendir(file);
    if (!folder)
        return;
    for (struct dirent *entry; (entry = readdir(folder));)
        if (unlinkat(file, entry->d_name, 0) != 0 && errno == EISDIR && *entry->d_name != '.')
            remove_folder(file, entry->d_name);
    closedir(folder);
    unlinkat(parent, name, AT_REMOVEDIR);
}

void state_remove_folder(const char *path)
{
    remove_folder(AT_FDCWD, path);
}

bool is_dismissal(int signal)
{
    return signal == SIGTERM || signal == SIGKILL || signal == SIGPIPE || signal == SIGINT ||
           signal == SIGHUP;
}
