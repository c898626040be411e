#include "harness/util/processes.h"

#include <stdlib.h>
#include <sys/socket.h>

#include "common/proc.h"
#include "harness/util/files.h"

enum {
    LARGEST_FILE = 64 << 20 /* The list of a large process's mappings is long. */
};

bool fork_connected(pid_t (*how)(void), pid_t *pid, int *socket, struct error *error)
{
    int ends[2];

    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        return FAIL(error, EXIT_INTERNAL, "cannot create a socket: %m");
    *pid = how();
    *socket = ends[*pid == 0];
    close_file(&ends[*pid != 0]);
    return *pid >= 0 || FAIL(error, EXIT_INTERNAL, "cannot start a process: %m");
}

static pid_list list_ids(const char *folder, pid_t left_out)
{
    text_list names = folder_names(folder);
    pid_list ids = {0};

    FOR_EACH (name, names) {
        pid_t id = (pid_t)strtol(*name, NULL, 10);

        if (id > 0 && id != left_out)
            PUSH(ids, id);
    }
    return ids;
}

pid_list all_processes(void)
{
    return list_ids("/proc", 0);
}

pid_list live_threads(pid_t process)
{
    return list_ids(format("/proc/%d/task", process),
                    proc_status(process).state == 'Z' ? process : 0);
}

pid_t live_thread(pid_t process)
{
    pid_list threads = proc_status(process).state == 'Z' ? live_threads(process) : (pid_list){0};

    return threads.count ? threads.items[0] : process;
}

const char *proc_text(pid_t process, const char *name)
{
    const char *text = read_file(format("/proc/%d/%s", process, name), LARGEST_FILE, &(size_t){0});

    return text ? text : "";
}

/* It allocates nothing large, because a virtual machine may raise thousands of signals. */
bool signal_is_in_mask(pid_t process, const char *mask, int signal)
{
    char status[1 << 14];

    proc_read(format("/proc/%d/status", process), status, sizeof status);

    const char *line = strstr(status, format("\n%s:", mask));
    return line && strtoull(strchr(line, ':') + 1, NULL, 16) >> (signal - 1) & 1;
}
