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

#include "inject/hooks/driver.h"
#include "inject/record/session.h"

static __typeof__(wait4) *real_wait4;
static __typeof__(waitid) *real_waitid;

/* Ahead of time, because programs wait inside signal handlers. */
__attribute__((constructor)) static void find_real_functions(void)
{
    real_wait4 = real_dlsym()(RTLD_NEXT, "wait4");
    real_waitid = real_dlsym()(RTLD_NEXT, "waitid");
}

static void note_end(pid_t pid, int status)
{
    if (session.run && pid > 0 && (WIFEXITED(status) || WIFSIGNALED(status)))
        state_reap(session.run, pid, status);
}

EXPORT pid_t wait4(pid_t pid, int *status, int options, struct rusage *usage)
{
    int own_status = 0;

    if (!real_wait4)
        find_real_functions();
    if (!status)
        status = &own_status;

    pid_t child = real_wait4(pid, status, options, usage);
    if (child > 0)
        note_end(child, *status);
    return child;
}

EXPORT pid_t wait3(int *status, int options, struct rusage *usage)
{
    return wait4(-1, status, options, usage);
}

EXPORT pid_t waitpid(pid_t pid, int *status, int options)
{
    return wait4(pid, status, options, NULL);
}

EXPORT pid_t wait(int *status)
{
    return wait4(-1, status, 0, NULL);
}

EXPORT int waitid(idtype_t type, id_t id, siginfo_t *info, int options)
{
    if (!real_waitid)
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
    return command ? note_unnamed_end(real(command)) : real(command);
}

EXPORT int pclose(FILE *stream)
{
    __typeof__(pclose) *real = real_dlsym()(RTLD_NEXT, "pclose");
    return note_unnamed_end(real(stream));
}
