#include "harness/process/debugger.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "harness/process/signals.h"

bool debugger_check(struct error *error)
{
    text_list folders = split(getenv("PATH") ? getenv("PATH") : "/usr/bin", ':');

    FOR_EACH (folder, folders)
        if (access(format("%s/gdb", **folder ? *folder : "."), X_OK) == 0)
            return true;
    return FAIL(error, EXIT_USAGE, "--gdb needs gdb, which is not in PATH");
}

/* If standard input is a file, it is meant for the program, so gdb reads the terminal instead. */
static _Noreturn void become_gdb(const char *const *command)
{
    struct stat input;

    signals_reset();
    if (fstat(STDIN_FILENO, &input) == 0 && S_ISREG(input.st_mode)) {
        int terminal = open("/dev/tty", O_RDWR | O_CLOEXEC);
        dup2(terminal >= 0 ? terminal : open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
    }
    execvp(command[0], (char *const *)command);
    _exit(127);
}

static void start(struct debugger *debugger, int debuggee)
{
    const char *const command[] = {"gdb", "-q",
                                   "-p",  format("%d", debuggee),
                                   "-ex", "break cufault_fault_fired",
                                   "-ex", "continue",
                                   "-ex", "backtrace",
                                   NULL};

    fprintf(stderr, "cufault: process %d has met a fault; starting gdb\n", debuggee);
    debugger->has_started = true;
    debugger->pid = fork_dependant();
    if (debugger->pid == 0)
        become_gdb(command);
    if (debugger->pid < 0)
        debugger->pid = 0;
    else
        sigaction(SIGINT, &(struct sigaction){.sa_handler = SIG_IGN}, &debugger->on_interrupt);
}

static void reap(struct debugger *debugger, int options)
{
    if (!debugger->pid || TEMP_FAILURE_RETRY(waitpid(debugger->pid, NULL, options)) == 0)
        return;
    debugger->pid = 0;
    sigaction(SIGINT, &debugger->on_interrupt, NULL);
}

bool debugger_follow(struct debugger *debugger, struct state_run *run)
{
    if (!debugger->has_started && run->debuggee > 0)
        start(debugger, run->debuggee);
    reap(debugger, WNOHANG);
    if (debugger->has_started && !debugger->pid)
        run->debuggee = DEBUGGER_GONE;
    return debugger->pid;
}

void debugger_finish(struct debugger *debugger)
{
    if (debugger->pid && signals_interruption())
        kill(debugger->pid, SIGKILL);
    reap(debugger, 0);
}
