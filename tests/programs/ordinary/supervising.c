/*
 * A parent that ends its worker when that reports a failure, or has not answered in time. The first
 * argument says how the worker retries, and the second how it is ended.
 */
#include <poll.h>
#include <signal.h>
#include <sys/syscall.h>

#include "tests/programs/ordinary/ordinary.h"

#define FOR_EVER INT32_MAX
#define NO_LIMIT (-1)

enum {
    TRIES_BEFORE_LONG_PAUSES = 4
};

static const struct form {
    const char *name;
    int tries, tasks;
    int pause_ms, long_pause_ms;
    int limit_ms;        /* It counts from the first try, so that a slow start does not matter. */
    bool is_silent;      /* The worker does not report a failure. */
    bool stays;          /* The worker waits to be ended even if it has done its work. */
    bool has_own_work;   /* The parent needs memory too, and gives up without it. */
    const char *comment; /* The parent prints this in place of its usual message. */
} forms[] = {
    {"once", .tries = 1, .tasks = 1, .limit_ms = NO_LIMIT},
    {"a_few_times", .tries = 4, .tasks = 1, .pause_ms = 60, .limit_ms = NO_LIMIT},
    {"for_each_task", .tries = 4, .tasks = 6, .pause_ms = 60, .limit_ms = NO_LIMIT},
    {"with_a_last_pause", .tries = 2, .tasks = 1, .pause_ms = 1500, .limit_ms = NO_LIMIT,
     .comment = "  result = worker.get(timeout=60)\nMemoryError: out of memory"},
    {"for_ever", .tries = FOR_EVER, .tasks = 1, .pause_ms = 60, .limit_ms = 700},
    {"for_ever_slowly", .tries = FOR_EVER, .tasks = 1, .pause_ms = 100, .long_pause_ms = 1500,
     .limit_ms = 700},
    {"never", .tries = 1, .tasks = 1, .limit_ms = 2000, .is_silent = true},
    {"never_and_is_missed", .tries = 1, .tasks = 1, .limit_ms = 2000, .is_silent = true,
     .comment = "error: the worker timed out"},
    {"a_few_times_and_is_missed", .tries = 4, .tasks = 1, .limit_ms = 2000, .is_silent = true,
     .comment = "error: the worker timed out"},
    {"in_the_background", .tries = 4, .tasks = FOR_EVER, .pause_ms = 60, .limit_ms = NO_LIMIT},
    {"beside_its_parent", .tries = 4, .tasks = FOR_EVER, .pause_ms = 60, .limit_ms = NO_LIMIT,
     .has_own_work = true},
    {"for_ever_in_a_pool", .tries = FOR_EVER, .tasks = 1, .pause_ms = 60, .limit_ms = 700,
     .stays = true, .comment = "error: the worker timed out"},
};

static int channel[2];

static void tell(bool worked)
{
    MUST(write(channel[1], &worked, 1) < 0);
}

static bool hear(int limit_ms)
{
    bool worked = false;

    return poll(&(struct pollfd){channel[0], POLLIN, 0}, 1, limit_ms) > 0 &&
           read(channel[0], &worked, 1) == 1 && worked;
}

/* A worker with a queue goes on to its next task after it has reported a failure. */
static void work(const struct form *form)
{
    bool first_has_worked = false;

    for (int task = 0; task < form->tasks; task++) {
        bool worked = false;

        for (int i = 0; i < form->tries && !worked; i++) {
            bool is_long = form->long_pause_ms && i >= TRIES_BEFORE_LONG_PAUSES;

            worked = use(MIB); // line: loop
            if (!task && !i)
                tell(true);
            if (!worked)
                usleep(1000 * (useconds_t)(is_long ? form->long_pause_ms : form->pause_ms));
        }
        if (!task && (worked || !form->is_silent))
            tell(worked);
        first_has_worked |= !task && worked;
    }
    exit(first_has_worked && !form->stays ? 0 : pause());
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

static int supervise(const struct form *form, const char *way)
{
    bool is_optional = form->tasks == FOR_EVER;
    pid_t worker = fork();

    if (!worker) {
        setpgid(0, 0);
        work(form);
    }

    bool worked = hear(NO_LIMIT) && hear(form->limit_ms);
    if (form->has_own_work && use(MIB))
        return kill(worker, SIGHUP) || wait(NULL) < 0;
    MUST(((!worked || is_optional || form->stays) && dismiss(worker, way)) || wait(NULL) < 0);
    if ((worked || is_optional) && !form->has_own_work)
        return 0;
    fprintf(stderr, "%s\n", form->comment ? form->comment : "out of memory");
    return 1;
}

int main(int argc, char **argv)
{
    MUST(argc != 3 || pipe(channel));
    /* Under nohup the worker would ignore SIGHUP, and its parent would wait for ever. */
    signal(SIGHUP, SIG_DFL);
    for (size_t i = 0; i < sizeof forms / sizeof *forms; i++)
        if (IS(forms[i].name))
            return supervise(&forms[i], argv[2]);
    return 2;
}
