#include "harness/campaign/checkpoint.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "harness/campaign/fingerprint.h"
#include "harness/util/files.h"

/* A later cufault may judge differently, so it starts over too. */
#define HEADING "cufault " CUFAULT_VERSION " sweep 3"

static bool cannot_write(const struct checkpoint *checkpoint, struct error *error)
{
    return FAIL(error, EXIT_INTERNAL, "cannot write %s: %m", checkpoint->path);
}

bool checkpoint_open(struct checkpoint *checkpoint, const char *prefix, struct error *error)
{
    checkpoint->path = format("%s.progress", prefix);
    checkpoint->file = open_private(checkpoint->path, O_RDWR | O_APPEND);
    return checkpoint->file >= 0 || cannot_write(checkpoint, error);
}

static const char *environment_line(void)
{
    text_list variables = {0};

    for (char **variable = environ; *variable; variable++)
        if (!starts_with(*variable, "_=") && !starts_with(*variable, "OLDPWD="))
            PUSH(variables, *variable);
    SORT(variables, compare_texts);
    return format("environment %s\n", format_hash(join(&variables, "\n")));
}

bool checkpoint_add(const struct checkpoint *checkpoint, const struct trial *trial,
                    struct error *error)
{
    return checkpoint->file < 0 ||
           dprintf(checkpoint->file, "%s %s\n", trial->name, trial->record->json) > 0 ||
           cannot_write(checkpoint, error);
}

bool checkpoint_clear(const struct checkpoint *checkpoint, struct error *error)
{
    return checkpoint->file < 0 ||
           (ftruncate(checkpoint->file, 0) == 0 &&
            dprintf(checkpoint->file, "%s%s", checkpoint->identity, environment_line()) > 0) ||
           cannot_write(checkpoint, error);
}

/* Returns why nothing can be taken from the file, or NULL. A line that was cut off is run again. */
static const char *load(const struct checkpoint *checkpoint, struct multi_run_report *report)
{
    FILE *file = fopen(checkpoint->path, "re");
    const char *obstacle = "no earlier sweep of this command, plan and options is in the folder";
    char *line = NULL;
    size_t size = 0;
    struct table trials = {0};

    FOR_EACH (trial, report->trials)
        table_set(&trials, (*trial)->name, *trial);
    if (file && getline(&line, &size, file) > 0)
        obstacle = same(line, checkpoint->identity)
                       ? NULL
                       : "the program or cufault has changed since the earlier sweep";

    bool environment_differs =
        !obstacle && getline(&line, &size, file) > 0 && !same(line, environment_line());
    while (!obstacle && getline(&line, &size, file) > 0) {
        size_t length = strcspn(line, " ");
        struct trial *trial = table_get(&trials, copy_text(line, length));

        if (trial)
            trial_take_record(trial, line + length);
    }
    FOR_EACH (trial, report->trials)
        report->resumed += (*trial)->record != NULL;
    /* A new shell is enough to change the environment, so that is no obstacle. */
    if (report->resumed && environment_differs)
        PUSH(report->overview.unchecked,
             "whether the resumed runs still hold, as the environment is not the same");
    free(line);
    if (file)
        fclose(file);
    return obstacle;
}

bool checkpoint_begin(struct checkpoint *checkpoint, const struct run *baseline,
                      struct multi_run_report *resumed, struct error *error)
{
    checkpoint->identity = format(HEADING " %s\n", fingerprint_dates(baseline));
    if (!resumed)
        return checkpoint_clear(checkpoint, error);

    const char *obstacle = load(checkpoint, resumed);
    if (!obstacle)
        return write_all(checkpoint->file, "\n", 1) || cannot_write(checkpoint, error);
    fprintf(stderr, "cufault: starting from the beginning, because %s\n", obstacle);
    return checkpoint_clear(checkpoint, error);
}
