/* Writes a finished report in the forms that the options ask for. */
#ifndef CUFAULT_HARNESS_CLI_OUTPUTS_H
#define CUFAULT_HARNESS_CLI_OUTPUTS_H

#include "harness/cli/options.h"
#include "harness/report/report.h"

/*
 * Keeps the report of an earlier command from being taken for that of one which failed. It notes
 * the reports that lie where the words ask for new ones. If the harness exits with 2 or 4, those
 * that it has not replaced are removed. The words need not be a valid command line.
 */
void outputs_watch_old_reports(const char *const *words);

/* Checks the paths of the reports. Call it before the runs, which may take long. */
bool outputs_check(const struct options *options, struct error *error);

/*
 * This fails after an interruption, so that the harness dies of the signal and a script stops too.
 */
bool outputs_write(const struct options *options, const struct document *document,
                   enum exit_status *status, struct error *error);

#endif
