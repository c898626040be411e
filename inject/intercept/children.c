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

#include "inject/base/interposition.h"
#include "inject/intercept/child_environment.h"
#include "inject/state/session.h"

DECLARE_REAL(waitid)

static void note_end(pid_t pid, int status)
{
    if (session.run && pid > 0 && (WIFEXITED(status) || WIFSIGNALED(status)))
        state_reap(session.run, pid, status);
}

/* The real function always gets a place for the status, even if the caller does not want it. */
#define WAIT(name, parameters, arguments)         \
    DECLARE_REAL(name)                            \
    EXPORT pid_t name parameters                  \
    {                                             \
        int *place = status ? status : &(int){0}; \
        pid_t child = REAL(name) arguments;       \
                                                  \
        if (child > 0)                            \
            note_end(child, *place);              \
        return child;                             \
    }

WAIT(wait4, (pid_t pid, int *status, int options, struct rusage *usage),
     (pid, place, options, usage))
WAIT(wait3, (int *status, int options, struct rusage *usage), (place, options, usage))
WAIT(waitpid, (pid_t pid, int *status, int options), (pid, place, options))
WAIT(wait, (int *status), (place))

EXPORT int waitid(idtype_t type, id_t id, siginfo_t *info, int options)
{
    int result = REAL(waitid)(type, id, info, options);
    if (result != 0 || !info)
        return result;
    if (info->si_code == CLD_EXITED)
        note_end(info->si_pid, W_EXITCODE(info->si_status, 0));
    else if (info->si_code == CLD_KILLED || info->si_code == CLD_DUMPED)
        note_end(info->si_pid, W_EXITCODE(0, info->si_status));
    return result;
}

/*
 * system() and pclose() wait inside the C library and do not say for whom, so this finds who is
 * gone.
 */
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
