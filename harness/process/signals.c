#include "harness/process/signals.h"

#include <signal.h>

#include "harness/util/memory.h"

static const int handled[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGPIPE, SIGCHLD};
static struct sigaction original[COUNT_OF(handled)];
static volatile sig_atomic_t interruption;

static void note_interruption(int signal)
{
    interruption = signal;
}

void signals_catch(void)
{
    for (size_t i = 0; i < COUNT_OF(handled); i++) {
        struct sigaction action = {.sa_handler = note_interruption};

        sigaction(handled[i], NULL, &original[i]);
        if (handled[i] == SIGCHLD) /* if it is ignored, children vanish without a status */
            action.sa_handler = SIG_DFL;
        else if (handled[i] == SIGPIPE || original[i].sa_handler == SIG_IGN) /* as under nohup */
            action.sa_handler = SIG_IGN;
        sigaction(handled[i], &action, NULL);
    }
}

void signals_restore(void)
{
    for (size_t i = 0; i < COUNT_OF(handled); i++)
        sigaction(handled[i], &original[i], NULL);
}

int signals_interruption(void)
{
    return interruption;
}
