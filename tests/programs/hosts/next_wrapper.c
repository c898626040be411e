/* Built twice, with two NAMEs. The injector also wraps waitpid(), but not getsid(). */
#include <dlfcn.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

pid_t getsid(pid_t pid)
{
    __typeof__(getsid) *next = dlsym(RTLD_NEXT, "getsid");

    puts(NAME ": getsid");
    return next(pid);
}

pid_t waitpid(pid_t pid, int *status, int options)
{
    __typeof__(waitpid) *next = dlsym(RTLD_NEXT, "waitpid");

    puts(NAME ": waitpid");
    return next(pid, status, options);
}
