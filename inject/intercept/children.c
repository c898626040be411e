/*
 * Records how this process's children end. Only a parent is told, and a shell, a pipe or a
 * launcher may turn a child's crash into any exit code, even 0.
 */
#include <dlfcn.h>
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "inject/intercept/child_environment.h"
#include "inject/loader/driver.h"
#include "inject/state/session.h"

/* Each hook calls its namesake, which may be another preload's. */
static __typeof__(wait) *real_wait;
static __typeof__(waitpid) *real_waitpid;
static __typeof__(wait3) *real_wait3;
static __typeof__(wait4) *real_wait4;
static __typeof__(waitid) *real_waitid;
static __typeof__(kill) *real_kill;

/* Ahead of time, because programs wait inside signal handlers. A hook may still come first. */
__attribute__((constructor)) static void find_real_functions(void)
{
    if (real_waitid)
        return;
    real_kill = real_dlsym()(RTLD_NEXT, "kill");
    real_wait = real_dlsym()(RTLD_NEXT, "wait");
    real_waitpid = real_dlsym()(RTLD_NEXT, "waitpid");
    real_wait3 = real_dlsym()(RTLD_NEXT, "wait3");
    real_wait4 = real_dlsym()(RTLD_NEXT, "wait4");
    real_waitid = real_dlsym()(RTLD_NEXT, "waitid");
}

static void note_end(pid_t pid, int status)
{
    if (session.run && pid > 0 && (WIFEXITED(status) || WIFSIGNALED(status)))
        state_reap(session.run, pid, status);
}

static pid_t note_child(pid_t child, const int *status)
{
    if (child > 0)
        note_end(child, *status);
    return child;
}

EXPORT pid_t wait4(pid_t pid, int *status, int options, struct rusage *usage)
{
    int *place = status ? status : &(int){0};

    find_real_functions();
    return note_child(real_wait4(pid, place, options, usage), place);
}

EXPORT pid_t wait3(int *status, int options, struct rusage *usage)
{
    int *place = status ? status : &(int){0};

    find_real_functions();
    return note_child(real_wait3(place, options, usage), place);
}

EXPORT pid_t waitpid(pid_t pid, int *status, int options)
{
    int *place = status ? status : &(int){0};

    find_real_functions();
    return note_child(real_waitpid(pid, place, options), place);
}

EXPORT pid_t wait(int *status)
{
    int *place = status ? status : &(int){0};

    find_real_functions();
    return note_child(real_wait(place), place);
}

EXPORT int waitid(idtype_t type, id_t id, siginfo_t *info, int options)
{
    find_real_functions();

    int result = real_waitid(type, id, info, options);
    if (result != 0 || !info)
        return result;
    if (info->si_code == CLD_EXITED)
        note_end(info->si_pid, W_EXITCODE(info->si_status, 0));
    else if (info->si_code == CLD_KILLED || info->si_code == CLD_DUMPED)
        note_end(info->si_pid, W_EXITCODE(0, info->si_status));
    return result;
}

/* A worker that its parent kills has not crashed, and `timeout` sends a signal when time is up. */
EXPORT int kill(pid_t pid, int signal)
{
    struct state_process *own = session.process;

    find_real_functions();
    if (signal && own && pid != getpid()) {
        struct state_process *other = pid > 0 ? state_find_process(session.run, pid) : NULL;

        own->flags |= PROCESS_SIGNALLED;
        if (other && signal == SIGKILL)
            other->flags |= PROCESS_KILLED_BY_PEER;
    }
    return real_kill(pid, signal);
}

/* system() and pclose() wait inside the C library, and do not say for whom: find who is gone. */
static int note_unnamed_end(int status)
{
    int saved_errno = errno;

    if (!session.run || status == -1 || !WIFSIGNALED(status))
        return status;
    for (uint32_t i = session.run->process_count; i-- > 0;) {
        const struct state_process *child = &session.run->processes[i];
        uint32_t ends = PROCESS_EXITED | PROCESS_REAPED | PROCESS_REPLACED;

        if ((child->flags & PROCESS_LISTED) && !(child->flags & ends) &&
            child->parent == getpid() && kill(child->pid, 0) != 0) {
            note_end(child->pid, status);
            break;
        }
    }
    errno = saved_errno;
    return status;
}

EXPORT int system(const char *command)
{
    __typeof__(system) *real = real_dlsym()(RTLD_NEXT, "system");
    char *carrying = child_environment_command(command);
    int status = real(carrying ? carrying : command);

    free(carrying);
    return command ? note_unnamed_end(status) : status;
}

EXPORT FILE *popen(const char *command, const char *mode)
{
    __typeof__(popen) *real = real_dlsym()(RTLD_NEXT, "popen");
    char *carrying = child_environment_command(command);
    FILE *stream = real(carrying ? carrying : command, mode);

    free(carrying);
    return stream;
}

EXPORT int pclose(FILE *stream)
{
    __typeof__(pclose) *real = real_dlsym()(RTLD_NEXT, "pclose");
    return note_unnamed_end(real(stream));
}
