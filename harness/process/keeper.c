#include "harness/process/keeper.h"

#include <dirent.h>
#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/proc.h"
#include "harness/process/signals.h"
#include "harness/util/files.h"

/* The keeper's own view. */
struct watch {
    int socket;
    pid_t command; /* 0 once it is reaped */
    struct state_run *run;
};

static void tell(int socket, enum keeper_news news, int value)
{
    struct keeper_message message = {news, value};
    send(socket, &message, sizeof message, MSG_NOSIGNAL);
}

static _Noreturn void become_command(const struct launch *launch, int socket, const sigset_t *mask)
{
    setsid();
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    signals_restore();
    sigprocmask(SIG_SETMASK, mask, NULL);
    for (int i = 0; i < 3; i++)
        dup2(launch->streams[i], i);
    environ = (char **)launch->environment;
    execvp(launch->command[0], (char *const *)launch->command);
    tell(socket, KEEPER_CANNOT_START, errno);
    _exit(127);
}

/* Collects the children that have ended. False once there are none left at all. */
static bool reap(struct watch *watch)
{
    int status;
    pid_t pid;

    while ((pid = waitpid(-1, &status, WNOHANG)) > 0) {
        state_reap(watch->run, pid, status);
        if (pid == watch->command) {
            watch->command = 0;
            tell(watch->socket, KEEPER_COMMAND_ENDED, status);
        }
    }
    return pid == 0;
}

/* Their own children then become ours, so repeating this reaches any that left the group. */
static void kill_children(void)
{
    DIR *processes = opendir("/proc");

    for (struct dirent *entry; processes && (entry = readdir(processes));) {
        pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10);
        if (pid > 0 && proc_status(pid).parent == getpid()) {
            kill(-pid, SIGKILL);
            kill(pid, SIGKILL);
        }
    }
    if (processes)
        closedir(processes);
}

static void mark_running_as_killed(struct state_run *run)
{
    for (uint32_t i = 0; i < run->process_count && i < MAX_PROCESSES; i++) {
        struct state_process *process = &run->processes[i];
        if (state_is_running(process))
            process->flags |= PROCESS_KILLED;
    }
}

static void kill_all(struct watch *watch)
{
    mark_running_as_killed(watch->run);
    if (watch->command)
        kill(-watch->command, SIGKILL);
    do
        kill_children();
    while (poll(NULL, 0, 2) >= 0 && reap(watch));
}

/* Until every process has ended, or the harness speaks or dies. */
static void watch_run(struct watch *watch)
{
    sigset_t child_ended;
    struct signalfd_siginfo info;

    sigemptyset(&child_ended);
    sigaddset(&child_ended, SIGCHLD);
    struct pollfd sources[] = {{watch->socket, POLLIN, 0},
                               {signalfd(-1, &child_ended, SFD_NONBLOCK), POLLIN, 0}};
    while (reap(watch)) {
        if (sources[0].revents) {
            kill_all(watch);
            return;
        }
        poll(sources, 2, 100);
        while (read(sources[1].fd, &info, sizeof info) > 0)
            continue;
    }
}

/* A pipe whose end stayed open here would never tell its reader that the writer has gone. */
static void close_all_but(int kept)
{
    DIR *files = opendir("/proc/self/fd");

    for (struct dirent *entry; files && (entry = readdir(files));) {
        int file = (int)strtol(entry->d_name, NULL, 10);
        if (entry->d_name[0] != '.' && file != kept && file != dirfd(files))
            close(file);
    }
    if (files)
        closedir(files);
}

static _Noreturn void become_keeper(const struct launch *launch, int socket)
{
    struct watch watch = {.socket = socket, .run = launch->state->run};
    sigset_t all;
    sigset_t original;
    char byte;

    /* Its own session and name keep it out of `kill -- -GROUP` and `pkill cufault`. */
    setsid();
    prctl(PR_SET_NAME, "run-keeper");
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, &original);

    watch.command = fork();
    if (watch.command == 0)
        become_command(launch, socket, &original);
    if (watch.command < 0)
        tell(socket, KEEPER_CANNOT_START, errno);
    close_all_but(socket);
    watch_run(&watch);
    tell(socket, KEEPER_ALL_ENDED, 0);
    while (read(socket, &byte, 1) > 0)
        continue;
    remove_folder(launch->state->folder);
    _exit(0);
}

bool keeper_start(struct keeper *keeper, const struct launch *launch, struct error *error)
{
    int ends[2];

    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        return FAIL(error, EXIT_INTERNAL, "cannot create a socket: %m");
    keeper->socket = ends[0];
    keeper->pid = fork();
    if (keeper->pid == 0)
        become_keeper(launch, ends[1]);
    close(ends[1]);
    return keeper->pid > 0 || FAIL(error, EXIT_INTERNAL, "cannot start a process: %m");
}

struct keeper_message keeper_receive(const struct keeper *keeper)
{
    struct keeper_message message;

    if (TEMP_FAILURE_RETRY(read(keeper->socket, &message, sizeof message)) != sizeof message)
        message = (struct keeper_message){KEEPER_LOST, 0};
    return message;
}

void keeper_kill_all(const struct keeper *keeper)
{
    send(keeper->socket, "k", 1, MSG_NOSIGNAL);
}

void keeper_dismiss(struct keeper *keeper)
{
    close_file(&keeper->socket);
    if (keeper->pid > 0)
        TEMP_FAILURE_RETRY(waitpid(keeper->pid, NULL, 0));
    keeper->pid = 0;
}
