#include "harness/process/launch.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "harness/process/signals.h"
#include "harness/util/files.h"
#include "harness/util/processes.h"

enum {
    QUIET_ROUNDS = 5, /* One round may miss a process that is in a fork or an exec. */
    MOST_ROUNDS = 50,
    ROUND_MS = 10,
};

static _Noreturn void become_reaper(const struct launch *launch, int socket)
{
    if (reaper_fork(socket, launch->state->run, launch->state->folder))
        _exit(0);
    signals_reset();
    if (launch->heeded_signal)
        signal(launch->heeded_signal, SIG_DFL);
    for (int i = 0; i < 3; i++)
        dup2(launch->streams[i], i);
    environ = (char **)launch->environment;
    execvp(launch->command[0], (char *const *)launch->command);
    reaper_tell(socket, REAPER_CANNOT_START, errno);
    _exit(127);
}

bool reaper_start(struct reaper *reaper, const struct launch *launch, struct error *error)
{
    int ends[2];

    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        return FAIL(error, EXIT_INTERNAL, "cannot create a socket: %m");
    reaper->socket = ends[0];
    reaper->pid = fork();
    if (reaper->pid == 0)
        become_reaper(launch, ends[1]);
    close(ends[1]);
    return reaper->pid > 0 || FAIL(error, EXIT_INTERNAL, "cannot start a process: %m");
}

struct reaper_message reaper_receive(const struct reaper *reaper)
{
    struct reaper_message message;

    if (TEMP_FAILURE_RETRY(read(reaper->socket, &message, sizeof message)) != sizeof message)
        message = (struct reaper_message){REAPER_LOST, 0};
    return message;
}

static bool cannot_start(const char *program, int reason, struct error *error)
{
    const char *cause = strerror(reason);

    if (reason == ENOENT && access(program, F_OK) == 0)
        cause = strchr(program, '/') ? "its interpreter or loader is missing"
                                     : format("not in PATH; did you mean ./%s?", program);
    return FAIL(error, EXIT_USAGE, "cannot start %s: %s", program, cause);
}

bool reaper_check(struct reaper_message message, const char *program, struct error *error)
{
    if (message.type == REAPER_CANNOT_START)
        return cannot_start(program, message.value, error);
    return message.type != REAPER_LOST ||
           FAIL(error, EXIT_INTERNAL, "the process that watches the run was killed");
}

void reaper_kill_all(const struct reaper *reaper)
{
    send(reaper->socket, "k", 1, MSG_NOSIGNAL);
}

/* The process table lacks a fork server and may be damaged, so the mappings are asked instead. */
static bool is_stray(const struct state *state, pid_t pid)
{
    return getsid(pid) != getsid(0) &&
           strstr(proc_text(pid, "maps"), format("/%s/", file_name(state->folder)));
}

void reaper_kill_strays(const struct state *state)
{
    for (int round = 0, quiet = 0; quiet++ < QUIET_ROUNDS && round < MOST_ROUNDS; round++) {
        pid_list processes = all_processes();

        FOR_EACH (pid, processes) {
            pid_t group = is_stray(state, *pid) ? getpgid(*pid) : 0;

            if (group > 1 && kill(-group, SIGKILL) == 0)
                quiet = 0;
        }
        poll(NULL, 0, ROUND_MS);
    }
}

bool reaper_dismiss(struct reaper *reaper)
{
    int status = 0;

    if (reaper->socket >= 0 && shutdown(reaper->socket, SHUT_WR) == 0)
        while (reaper_receive(reaper).type != REAPER_LOST)
            continue;
    close_file(&reaper->socket);
    if (reaper->pid > 0)
        TEMP_FAILURE_RETRY(waitpid(reaper->pid, &status, 0));
    reaper->pid = 0;
    return !WIFSIGNALED(status);
}
