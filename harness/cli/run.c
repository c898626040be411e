/* `cufault run` */
#include <sys/stat.h>

#include "harness/campaign/single.h"
#include "harness/cli/commands.h"
#include "harness/cli/options.h"
#include "harness/util/files.h"

static bool same_file(const char *one, const char *other)
{
    struct stat a;
    struct stat b;

    return stat(one, &a) == 0 && stat(other, &b) == 0 && S_ISREG(a.st_mode) &&
           a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

/* Before the runs, which may take long. */
static bool check_json_path(const struct options *options, struct error *error)
{
    const char *path = options->json;

    if (!path)
        return true;
    if (same(path, "-"))
        return FAIL(error, EXIT_USAGE, "--json needs a file: standard output is the program's");
    if (same_file(path, options->plan) || same_file(path, options->command[0]))
        return FAIL(error, EXIT_USAGE, "--json would overwrite %s, which this run needs", path);
    return check_writable(path, error);
}

bool command_run(const struct command_line *line, enum exit_status *status, struct error *error)
{
    static const enum exit_status statuses[] = {[RESULT_PASS] = EXIT_PASS,
                                                [RESULT_FAIL] = EXIT_FINDING,
                                                [RESULT_INCONCLUSIVE] = EXIT_INCONCLUSIVE};
    struct options options = {.out = DEFAULT_OUT};
    struct plan plan;
    struct report report;

    if (!options_parse(line->words, &options, error) || !plan_load(options.plan, &plan, error) ||
        !plan_apply_settings(&plan, options.settings, error) || !check_json_path(&options, error))
        return false;

    struct campaign campaign = {line->self, options.command, &plan, options.out};
    if (!campaign_run(&campaign, &report, error))
        return false;
    *status = statuses[report.verdict.result];

    /* The file first: printing ends the harness if its reader has gone. */
    bool written = !options.json || write_file(options.json, report_json(&report), error);
    report_print(&report, stdout);
    return written;
}
