#include "harness/cli/outputs.h"

#include <limits.h>
#include <stdlib.h>

#include "harness/cli/old_reports.h"
#include "harness/html/html.h"
#include "harness/process/signals.h"
#include "harness/report/junit.h"
#include "harness/util/files.h"

static const struct form {
    const char *option;
    const char *(*render)(json_object *report); /* NULL for the JSON itself */
} forms[] = {{"json", NULL}, {"junit", junit_render}, {"html", html_render}};

/* For a file that need not exist yet, in a folder that does. */
static const char *full_name(const char *path)
{
    char folder[PATH_MAX];
    const char *name = file_name(path);

    return realpath(format("%.*s.", (int)(name - path), path), folder)
               ? format("%s/%s", folder, name)
               : path;
}

static bool check_path(const struct options *options, const struct form *form, const char *path,
                       struct error *error)
{
    bool is_needed =
        same_file(path, "/dev/stdin") || (options->command && same_file(path, options->command[0]));

    FOR_EACH (file, options->files)
        is_needed |= !same(*file, "-") && same_file(path, *file);
    if (same(path, "-"))
        return FAIL(error, EXIT_USAGE, "--%s needs a file: standard output is the program's",
                    form->option);
    if (is_needed)
        return FAIL(error, EXIT_USAGE, "--%s would overwrite %s, which this command needs",
                    form->option, path);
    if (!check_writable(path, error))
        return false;
    for (const struct form *other = forms; other < form && !same(path, "/dev/null"); other++) {
        const char *others = options_text(options, other->option, NULL);

        if (others && (same(full_name(path), full_name(others)) || same_file(path, others)))
            return FAIL(error, EXIT_USAGE, "--%s and --%s would both write %s", other->option,
                        form->option, path);
    }
    return true;
}

bool outputs_check(const struct options *options, struct error *error)
{
    for (const struct form *form = forms; form < forms + COUNT_OF(forms); form++)
        if (options_has(options, form->option) &&
            !check_path(options, form, options_text(options, form->option, ""), error))
            return false;

    /* If this shard comes to no report, an earlier one must not be merged in its place. */
    const char *json = options_text(options, "json", NULL);
    if (json && options_has(options, "shard"))
        old_reports_remove(json);
    return true;
}

/* The files come first, as printing ends the harness if its reader has gone. One that fails stops
 * no other. */
bool outputs_write(const struct options *options, const struct document *document,
                   enum exit_status *status, struct error *error)
{
    json_object *report = NULL;
    text_list failures = {0};

    signals_catch();
    for (const struct form *form = forms; form < forms + COUNT_OF(forms); form++) {
        const char *path = options_text(options, form->option, NULL);

        if (path && form->render && !report)
            report = must_exist(parse_object(document->json));
        if (path && !write_file(path, form->render ? form->render(report) : document->json, error))
            PUSH(failures, error->message);
    }
    signals_restore();
    json_object_put(report);
    *status = result_exit_status(document->result);
    fputs(document->text, stdout);
    if (fflush(stdout) != 0)
        PUSH(failures, format("cannot write to standard output: %m"));
    return failures.count ? FAIL(error, EXIT_INTERNAL, "%s", join(&failures, "; "))
                          : signals_check(error);
}
