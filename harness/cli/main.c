/* The `cufault` program: picks the subcommand and reports its error. */
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "harness/cli/commands.h"
#include "harness/cli/modes.h"
#include "harness/cli/old_reports.h"
#include "harness/process/environment.h"
#include "harness/util/escape.h"
#include "harness/util/spelling.h"

static const struct {
    const char *name;
    bool (*run)(const struct command_line *line, enum exit_status *status, struct error *error);
} commands[] = {
    {"suite", command_suite},   {"merge", command_merge}, {"check", command_check},
    {"doctor", command_doctor}, {"calls", command_calls},
};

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
    struct command_line line = {argv[0], argv + 2};
    text_list names = {0};

    for (const struct mode *const *mode = modes; *mode; mode++) {
        if (same(argv[1], (*mode)->name))
            return command_mode(*mode, &line, status, error);
        PUSH(names, (*mode)->name);
    }
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        if (same(argv[1], commands[i].name))
            return commands[i].run(&line, status, error);
        PUSH(names, commands[i].name);
    }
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
    fprintf(stderr, "%s: %s\n", error->place ? printable(error->place) : "cufault",
            printable(error->message));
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
    old_reports_watch(words + 1);
    if (asks_for_help(words + 1))
        fputs(usage, stdout);
    else if (same(argv[1], "--version"))
        puts("cufault " CUFAULT_VERSION);
    else if (!dispatch(words, &status, &error))
        status = report_error(&error);
    if (fflush(stdout) != 0 && status != EXIT_INTERNAL) {
        FAIL(&error, EXIT_INTERNAL, "cannot write to standard output: %m");
        status = report_error(&error);
    }
    return (int)status;
}
