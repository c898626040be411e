#include "harness/campaign/checkpoint.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "harness/campaign/fingerprint.h"
#include "harness/report/run_record.h"
#include "harness/util/files.h"

/* A later cufault may judge differently, so it starts over too. */
#define HEADING "cufault " CUFAULT_VERSION " sweep 3"

bool checkpoint_open(struct checkpoint *checkpoint, const char *prefix, struct error *error)
{
    checkpoint->path = format("%s.progress", prefix);
    checkpoint->file = open_private(checkpoint->path, O_RDWR | O_APPEND);
    return checkpoint->file >= 0 ||
           FAIL(error, EXIT_INTERNAL, "cannot write %s: %m", checkpoint->path);
}

void checkpoint_close(struct checkpoint *checkpoint)
{
    close_file(&checkpoint->file);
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

static bool append(const struct checkpoint *checkpoint, const char *text, struct error *error)
{
    return checkpoint->file < 0 || write_all(checkpoint->file, text, strlen(text)) ||
           FAIL(error, EXIT_INTERNAL, "cannot write %s: %m", checkpoint->path);
}

bool checkpoint_add(const struct checkpoint *checkpoint, const char *name, const char *record,
                    struct error *error)
{
    return append(checkpoint, format("%s ", name), error) && append(checkpoint, record, error) &&
           append(checkpoint, "\n", error);
}

bool checkpoint_clear(const struct checkpoint *checkpoint, struct error *error)
{
    if (checkpoint->file >= 0 && ftruncate(checkpoint->file, 0) != 0)
        return FAIL(error, EXIT_INTERNAL, "cannot write %s: %m", checkpoint->path);
    return append(checkpoint, checkpoint->identity, error) &&
           append(checkpoint, environment_line(), error);
}

/* Returns why nothing can be taken from the file, or NULL. A line that was cut off is run again. */
static const char *load(struct checkpoint *checkpoint, struct table *saved)
{
    FILE *file = fopen(checkpoint->path, "re");
    const char *obstacle = "no earlier sweep of this command, plan and options is in the folder";
    char *line = NULL;
    size_t size = 0;

    if (file && getline(&line, &size, file) > 0)
        obstacle = same(line, checkpoint->identity)
                       ? NULL
                       : "the program or cufault has changed since the earlier sweep";
    if (!obstacle && getline(&line, &size, file) > 0)
        checkpoint->environment_differs = !same(line, environment_line());
    while (!obstacle && getline(&line, &size, file) > 0) {
        size_t length = strcspn(line, " ");
        const struct run_record *record = record_parse(line + length);

        if (record)
            table_set(saved, copy_text(line, length), (void *)record);
    }
    free(line);
    if (file)
        fclose(file);
    return obstacle;
}

bool checkpoint_begin(struct checkpoint *checkpoint, const struct run *baseline,
                      struct table *saved, struct error *error)
{
    checkpoint->identity = format(HEADING " %s\n", fingerprint_dates(baseline));
    if (!saved)
        return checkpoint_clear(checkpoint, error);

    const char *obstacle = load(checkpoint, saved);
    if (!obstacle)
        return append(checkpoint, "\n", error);
    fprintf(stderr, "cufault: starting from the beginning, because %s\n", obstacle);
    return checkpoint_clear(checkpoint, error);
}
