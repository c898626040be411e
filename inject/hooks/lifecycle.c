/* Records how this process starts and ends: whether main returned, and the exit code. */
#include <dlfcn.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "inject/hooks/bypasses.h"
#include "inject/hooks/driver.h"
#include "inject/record/host.h"
#include "inject/record/recorder.h"
#include "inject/record/session.h"

typedef int main_function(int argc, char **argv, char **environment);
typedef int start_function(main_function *main, int argc, char **argv, void *init, void *fini,
                           void *loader_fini, void *stack_end);

static main_function *program_main;

/* Looked up ahead of time: _exit() is called from signal handlers, where dlsym() is not safe. */
static void (*real_exit)(int code);

/* A child of vfork() shares this memory, and must not write to its parent's entry. */
static struct state_process *own_entry(void)
{
    return session.process && session.process->pid == getpid() ? session.process : NULL;
}

static void note_exit(int code)
{
    struct state_process *process = own_entry();

    if (!process)
        return;
    if (process->flags & PROCESS_USED_CUDA)
        process->host.at_exit = host_resident_bytes();
    process->exit_code = code & 0xff;
    state_end_process(session.run, process, PROCESS_EXITED);
}

static void handle_exit(int code, void *unused)
{
    (void)unused;
    if (own_entry() && (session.process->flags & PROCESS_USED_CUDA))
        bypasses_look();
    note_exit(code);
}

static int watched_main(int argc, char **argv, char **environment)
{
    int code = program_main(argc, argv, environment);

    if (own_entry())
        session.process->flags |= PROCESS_MAIN_RETURNED;
    return code;
}

/* The handler is registered before those of the program, so it runs after them. */
__attribute__((constructor)) static void join_run(void)
{
    real_exit = real_dlsym()(RTLD_NEXT, "_exit");
    if (recorder_start())
        on_exit(handle_exit, NULL);
}

// NOLINTBEGIN(bugprone-reserved-identifier): these replace functions of the C library
EXPORT start_function __libc_start_main;

int __libc_start_main(main_function *main, int argc, char **argv, void *init, void *fini,
                      void *loader_fini, void *stack_end)
{
    start_function *real = real_dlsym()(RTLD_NEXT, "__libc_start_main");

    program_main = main;
    return real(watched_main, argc, argv, init, fini, loader_fini, stack_end);
}

EXPORT void _exit(int code)
{
    note_exit(code);
    if (real_exit)
        real_exit(code);
    for (;;)
        syscall(SYS_exit_group, code);
}

EXPORT void _Exit(int code)
{
    _exit(code);
}
// NOLINTEND(bugprone-reserved-identifier)

EXPORT void quick_exit(int code)
{
    void (*real)(int) = real_dlsym()(RTLD_NEXT, "quick_exit");

    note_exit(code);
    real(code);
    __builtin_unreachable();
}
