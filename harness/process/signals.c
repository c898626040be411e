#include "harness/process/signals.h"

#include <signal.h>
#include <sys/prctl.h>
#include <unistd.h>

static const int handled[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGPIPE, SIGXFSZ, SIGCHLD};
static struct sigaction original[COUNT_OF(handled)];
static int depth;
static volatile sig_atomic_t interruption;

static void note_interruption(int signal)
{
    interruption = signal;
}

void signals_catch(void)
{
    if (depth++)
        return;
    for (size_t i = 0; i < COUNT_OF(handled); i++) {
        struct sigaction action = {.sa_handler = note_interruption};

        sigaction(handled[i], NULL, &original[i]);
        if (handled[i] == SIGCHLD) /* While it is ignored, children vanish without a status. */
            action.sa_handler = SIG_DFL;
        else if (handled[i] == SIGPIPE || handled[i] == SIGXFSZ ||
                 original[i].sa_handler == SIG_IGN) /* It stays ignored, as nohup intends. */
            action.sa_handler = SIG_IGN;
        sigaction(handled[i], &action, NULL);
    }
}

void signals_restore(void)
{
    if (!--depth)
        signals_reset();
}

void signals_reset(void)
{
    for (size_t i = 0; i < COUNT_OF(handled); i++)
        sigaction(handled[i], &original[i], NULL);
}

int signals_interruption(void)
{
    return interruption;
}

bool signals_check(struct error *error)
{
    if (interruption)
        *error = (struct error){EXIT_INTERNAL, NULL, "interrupted", interruption};
    return !interruption;
}

pid_t fork_dependant(void)
{
    pid_t parent = getpid();
    pid_t child = fork();

    if (!child && prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 && getppid() != parent)
        _exit(EXIT_INTERNAL);
    return child;
}
