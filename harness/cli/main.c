/* The `cufault` program: picks the subcommand and reports its error. */
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "harness/cli/commands.h"
#include "harness/process/environment.h"
#include "harness/util/spelling.h"

static const char usage[] =
    "Makes a CUDA program's allocations fail, and judges how it copes.\n"
    "\n"
    "Usage:\n"
    "  cufault sweep [PLAN] [OPTIONS] -- COMMAND...    fail each allocation site in turn\n"
    "  cufault stress [PLAN] [OPTIONS] -- COMMAND...   fail calls at random, and shrink findings\n"
    "  cufault run PLAN [OPTIONS] -- COMMAND...        run a baseline, then the plan, and judge\n"
    "  cufault run [OPTIONS] -- COMMAND...             run once, and show memory use by site\n"
    "  cufault squeeze [PLAN] [OPTIONS] -- COMMAND...  run under falling caps\n"
    "  cufault check PLAN                              validate and explain a plan\n"
    "  cufault calls                                   list calls, classes and statuses\n"
    "  cufault --version\n"
    "\n"
    "Options, which override the plan:\n"
    "  --cap SIZE          make each device this small, such as 8GiB\n"
    "  --calls NAME,...    for sweep and stress: what to fail (default: alloc,pinned,handle,map)\n"
    "  --all               for sweep: every call, not just each site's first, second and last\n"
    "  --resume            for sweep: go on from where it was interrupted\n"
    "  --runs N, --for DURATION\n"
    "                      for stress: when to stop (default: 100 runs)\n"
    "  --jobs N            up to N runs of a sweep or stress at once (default: 1)\n"
    "  --no-fork           start each of their runs afresh\n"
    "  --no-cache          turn off the memory pools of PyTorch, CuPy and XLA\n"
    "  --gdb               for run: stop in gdb at the first fault\n"
    "  --from SIZE, --to SIZE, --step SIZE\n"
    "                      for squeeze: the caps (default: from the baseline's peak down)\n"
    "  --iteration EVENT   such as mark:step; growth in every iteration is a leak\n"
    "  --backend gpu|sim   the real GPU (the default) or the simulated device\n"
    "  --json FILE         also write the report as JSON\n"
    "  --out DIR           the folder for logs and replay plans (default: cufault-out)\n"
    "  --timeout DURATION  after which a run counts as a hang, such as 90s\n"
    "  --seed NUMBER       for rules with a probability\n"
    "  --no-baseline       only the faulted run; leaks and output are not compared\n"
    "\n"
    "The smallest plan fails the first device allocation:\n"
    "  faults: [{call: alloc}]\n"
    "\n"
    "Exit status: 0 pass, 1 finding, 2 bad usage or plan, 3 inconclusive, 4 cufault failed\n";

static const struct {
    const char *name;
    bool (*run)(const struct command_line *line, enum exit_status *status, struct error *error);
} commands[] = {
    {"run", command_run},         {"sweep", command_sweep}, {"stress", command_stress},
    {"squeeze", command_squeeze}, {"check", command_check}, {"calls", command_calls},
};

static const char reserved_commands[] = "suite doctor merge";

static bool asks_for_help(const char *const *words)
{
    if (same(*words, "help"))
        return true;
    for (; *words && !same(*words, "--"); words++)
        if (same(*words, "--help") || same(*words, "-h"))
            return true;
    return false;
}

static bool dispatch(const char *const *argv, enum exit_status *status, struct error *error)
{
    text_list reserved = split(reserved_commands, ' ');
    text_list names = {0};

    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        if (same(argv[1], commands[i].name))
            return commands[i].run(&(struct command_line){argv[0], argv + 2}, status, error);
        PUSH(names, commands[i].name);
    }
    if (list_has(&reserved, argv[1]))
        return FAIL(error, EXIT_USAGE, "'%s' is not supported by this version of cufault", argv[1]);
    return FAIL(error, EXIT_USAGE, "unknown command '%s'%s", argv[1],
                suggest(argv[1], &names, NULL));
}

/* Otherwise the next file that is opened would stand in for a closed standard stream. */
static void fill_standard_streams(void)
{
    int file;

    while ((file = open("/dev/null", O_RDWR)) >= 0 && file <= STDERR_FILENO)
        continue;
    if (file >= 0)
        close(file);
}

static enum exit_status report_error(const struct error *error)
{
    fprintf(stderr, "%s: %s\n", error->place ? error->place : "cufault",
            valid_utf8(error->message));
    if (error->signal)
        raise(error->signal);
    return error->status;
}

int main(int argc, char **argv)
{
    const char *const *words = (const char *const *)argv;
    enum exit_status status = EXIT_PASS;
    struct error error;

    fill_standard_streams();
    environment_save();
    if (argc < 2) {
        fputs(usage, stderr);
        return EXIT_USAGE;
    }
    if (asks_for_help(words + 1))
        fputs(usage, stdout);
    else if (same(argv[1], "--version"))
        puts("cufault " CUFAULT_VERSION);
    else if (!dispatch(words, &status, &error))
        status = report_error(&error);
    if (fflush(stdout) != 0) {
        FAIL(&error, EXIT_INTERNAL, "cannot write to standard output: %m");
        status = report_error(&error);
    }
    return (int)status;
}
