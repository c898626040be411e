/*
 * A parent that ends its worker when that reports a failure, or has not answered in time. The first
 * argument says how the worker retries, and the second how it is ended.
 */
#include <poll.h>
#include <signal.h>
#include <sys/syscall.h>

#include "tests/programs/ordinary/ordinary.h"

enum {
    TRIES = 4,
    TASKS = 6,
    PAUSE_US = 60000,
    LIMIT_MS = 700,
};

static bool try_often(int tries, useconds_t pause)
{
    for (int i = 0; i < tries; i++) {
        if (use(MIB))
            return true;
        usleep(pause);
    }
    return false;
}

/* Writes a byte when CUDA has started, so that the limit does not depend on how long that takes. */
static void work(char **argv, int channel)
{
    bool worked = cudaFree(NULL) == cudaSuccess;

    MUST(write(channel, &worked, 1) < 0);
    if (IS("for_ever"))
        while (!use(MIB)) // line: loop
            usleep(PAUSE_US);
    else if (IS("for_ever_slowly"))
        for (int i = 0; !use(MIB); i++)
            usleep(i < TRIES ? 150000 : 1500000);
    else if (IS("in_the_background"))
        for (;; usleep(PAUSE_US))
            use(MIB);

    /* A worker with a queue goes on to its next task after it has reported a failure. */
    int tasks = IS("for_each_task") ? TASKS : 1;
    int tries = IS("once") ? 1 : IS("with_a_last_pause") ? 2 : TRIES;
    bool first_has_worked = false;

    for (int task = 0; task < tasks; task++) {
        worked = try_often(tries, IS("with_a_last_pause") ? 1000000 : PAUSE_US);
        MUST(write(channel, &worked, 1) < 0);
        first_has_worked |= !task && worked;
    }
    exit(first_has_worked ? 0 : pause());
}

static int dismiss(pid_t worker, const char *way)
{
    if (strcmp(way, "killpg") == 0)
        return killpg(worker, SIGKILL);
    if (strcmp(way, "group") == 0)
        return kill(-worker, SIGKILL);
    if (strcmp(way, "system_call") == 0)
        return (int)syscall(SYS_kill, worker, SIGTERM);
    return kill(worker, SIGTERM);
}

int main(int argc, char **argv)
{
    int ends[2];
    bool worked = false;

    MUST(argc != 3 || pipe(ends));

    pid_t worker = fork();
    if (!worker) {
        setpgid(0, 0);
        work(argv, ends[1]);
    }

    bool has_limit = strncmp(argv[1], "for_ever", 8) == 0 || IS("in_the_background");
    MUST(read(ends[0], &worked, 1) < 0);
    worked = poll(&(struct pollfd){ends[0], POLLIN, 0}, 1, has_limit ? LIMIT_MS : -1) > 0 &&
             read(ends[0], &worked, 1) == 1 && worked;
    MUST((!worked && dismiss(worker, argv[2])) || wait(NULL) < 0);
    return worked || IS("in_the_background") ? 0 : give_up();
}
