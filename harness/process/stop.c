#include "harness/process/stop.h"

#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "harness/util/files.h"

enum {
    LARGEST_FILE = 1 << 20,
    MOST_MS_TO_DIE = 2000,
};

static const char *read_proc(pid_t pid, const char *name)
{
    size_t size;
    const char *text = read_file(format("/proc/%d/%s", pid, name), LARGEST_FILE, &size);

    return text ? text : "";
}

static bool would_die_waiting(pid_t pid, int signal)
{
    static const char *const masks[] = {"\nSigBlk:", "\nSigIgn:", "\nSigCgt:"};
    const char *status = read_proc(pid, "status");
    long call = strtol(read_proc(pid, "syscall"), NULL, 10);

    for (size_t i = 0; i < COUNT_OF(masks); i++) {
        const char *line = strstr(status, masks[i]);

        if (!line || strtoull(line + strlen(masks[i]), NULL, 16) >> (signal - 1) & 1)
            return false;
    }
    return call == SYS_wait4 || call == SYS_waitid;
}

/*
 * A shell that dies together with its child may reap it and never record a crash. So the shell goes
 * first, and the keeper adopts the child.
 */
static void stop_if_wrapper(const struct state_process *process, int signal)
{
    if (!would_die_waiting(process->pid, signal) || kill(process->pid, signal) != 0)
        return;
    for (int waited = 0; waited < MOST_MS_TO_DIE && !state_has_died(process); waited++)
        poll(NULL, 0, 1);
}

void stop_processes(const struct state *state, int signal)
{
    struct state_process *first = state->run->processes;
    uint32_t count = state_process_count(state);
    pid_t group = state->run->command_pid;
    LIST(struct state_process *) running = {0};

    for (struct state_process *each = first; each < first + count; each++) {
        if (state_is_running(each) && !(each->flags & PROCESS_ENDS)) {
            each->flags |= PROCESS_ASKED_TO_STOP;
            PUSH(running, each);
        }
    }
    FOR_EACH (each, running)
        stop_if_wrapper(*each, signal);
    FOR_EACH (each, running)
        if (state_is_running(*each) && getpgid((*each)->pid) != group)
            kill((*each)->pid, signal);
    if (group > 1)
        kill(-group, signal);
}
