/* `cufault doctor` */
#include "harness/campaign/checkup.h"
#include "harness/cli/commands.h"
#include "harness/cli/options.h"
#include "harness/process/signals.h"
#include "harness/util/escape.h"

bool command_doctor(const struct command_line *line, enum exit_status *status, struct error *error)
{
    static const char *const marks[] = {[HEALTH_GOOD] = "ok",
                                        [HEALTH_LIMITED] = "note",
                                        [HEALTH_BAD] = "FAIL",
                                        [HEALTH_UNTRIED] = "-"};
    struct options options;
    enum backend backend = BACKEND_GPU;

    if (!options_parse(line, COMMAND_DOCTOR, &options, error) ||
        !read_backend(options_field(&options, OPTION_BACKEND, error), &backend))
        return false;

    diagnosis_list diagnoses = checkup(backend);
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
