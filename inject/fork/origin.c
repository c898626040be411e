#include "inject/fork/origin.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/proc.h"
#include "common/process/keeper.h"
#include "common/uncancelled.h"
#include "inject/fork/descriptors.h"
#include "inject/fork/handlers.h"
#include "inject/fork/obstacles.h"
#include "inject/fork/start.h"
#include "inject/record/python.h"
#include "inject/record/recorder.h"
#include "inject/record/session.h"

enum {
    THREAD_PATIENCE_MS = 50 /* a thread that has been joined is still listed for a moment */
};

/* Past the exit hook, and with no buffer flushed: each forked run does both for itself. */
static _Noreturn void vanish(void)
{
    for (;;)
        syscall(SYS_exit_group, 0);
}

static void set_forks_are_own(bool own)
{
    recorder_lock()->forks_are_own = own;
    recorder_unlock();
    handlers_hide_forks(own);
}

static int count_other_threads(void)
{
    for (int waited = 0; waited < THREAD_PATIENCE_MS && proc_status(getpid()).threads > 1; waited++)
        poll(NULL, 0, 1);
    return proc_status(getpid()).threads - 1;
}

/* Returns only if this process has to go on by itself after all. */
static void hand_over(pid_t copy)
{
    int threads = count_other_threads();

    session.run->origin.lost_threads = threads;
    /* An error path may need them. That risk is only worth taking to save Python's imports. */
    if (!threads || python_is_loaded())
        vanish();
    kill(copy, SIGKILL);
    waitpid(copy, NULL, 0);
    obstacles_refuse("it has other threads when it starts CUDA");
}

/* Other threads would go on changing the process between one run's fork and the next. */
static bool freeze(void)
{
    pid_t self = getpid();

    handlers_rest_openmp();

    pid_t copy = fork();
    if (copy < 0)
        obstacles_refuse("it cannot be forked: %m");
    if (copy > 0)
        hand_over(copy);
    while (!copy && getppid() == self)
        poll(NULL, 0, 1);
    return !copy;
}

static bool open_listener(int *listener)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    int length =
        snprintf(address.sun_path, sizeof address.sun_path, ORIGIN_SOCKET_FORMAT, session.folder);

    errno = ENAMETOOLONG;
    *listener = length < (int)sizeof address.sun_path
                    ? socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0)
                    : -1;
    return (*listener >= 0 && bind(*listener, (struct sockaddr *)&address, sizeof address) == 0 &&
            listen(*listener, SOMAXCONN) == 0) ||
           obstacles_refuse("a socket cannot be made: %m");
}

/* Becomes the run's keeper, and returns in its child. */
static void start_run(int socket)
{
    static struct origin_request request;
    static char link[PATH_MAX + 32];
    int streams[3];

    snprintf(link, sizeof link, KEEPER_LINK_FORMAT, session.folder, getpid());
    if (!origin_request_receive(socket, &request, streams) || symlink(request.folder, link) != 0)
        vanish();

    struct state_run *run = session_map_run(request.folder);
    if (!run || keeper_fork(socket, run, request.folder)) {
        unlink(link);
        vanish();
    }
    close(socket);
    if (!descriptors_renew(streams) || !start_forked_run(run, &request))
        vanish();
    descriptors_protect();
}

static void serve(int listener)
{
    session.run->origin.phase = ORIGIN_READY;
    for (;;) {
        int socket = accept4(listener, NULL, NULL, SOCK_CLOEXEC);

        if (socket < 0 && errno != ECONNABORTED && errno != EINTR)
            vanish();
        if (socket >= 0 && fork() == 0) {
            close(listener);
            start_run(socket);
            return;
        }
        close(socket);
        while (waitpid(-1, NULL, WNOHANG) > 0)
            continue;
    }
}

/* A process that refuses runs on to its end, where it clears up what it has begun. */
static void become_origin(void)
{
    int listener = -1;
    sigset_t all;
    sigset_t mask;

    if (!obstacles_check_process() || !obstacles_check_memory() || !descriptors_check())
        return;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &mask);
    set_forks_are_own(true);
    if (freeze() && descriptors_survey() && open_listener(&listener))
        serve(listener);
    else if (listener >= 0)
        close(listener);
    set_forks_are_own(false);
    pthread_sigmask(SIG_SETMASK, &mask, NULL);
}

void origin_serve(void)
{
    int state = uncancelled_begin();

    become_origin();
    uncancelled_end(state);
}
