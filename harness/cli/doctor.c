/* `cufault doctor` */
#include "harness/campaign/checkup.h"
#include "harness/cli/commands.h"
#include "harness/cli/options.h"
#include "harness/process/signals.h"
#include "harness/util/escape.h"

static const struct syntax syntax = {"doctor", "cufault doctor [--backend gpu|sim]", "backend", ""};

bool command_doctor(const struct command_line *line, enum exit_status *status, struct error *error)
{
    static const char *const marks[] = {[HEALTH_GOOD] = "ok",
                                        [HEALTH_LIMITED] = "note",
                                        [HEALTH_BAD] = "FAIL",
                                        [HEALTH_UNTRIED] = "-"};
    struct options options;
    int backend = BACKEND_GPU;

    if (!options_parse(line, &syntax, &options, error) ||
        !read_choice(options_field(&options, "backend", error), backend_names, &backend))
        return false;

    diagnosis_list diagnoses = checkup((enum backend)backend);
    if (!signals_check(error))
        return false;
    FOR_EACH (each, diagnoses) {
        printf("%-4s  %-9s  %s\n", marks[each->health], each->subject, one_line(each->text));
        if (each->remedy)
            printf("%-4s  %-9s  %s\n", "", "remedy", one_line(each->remedy));
        *status = each->health == HEALTH_BAD ? EXIT_FINDING : *status;
    }
    return true;
}
