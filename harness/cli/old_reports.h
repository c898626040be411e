/* Keeps the report of an earlier command from being taken for that of one which failed. */
#ifndef CUFAULT_HARNESS_CLI_OLD_REPORTS_H
#define CUFAULT_HARNESS_CLI_OLD_REPORTS_H

/*
 * Notes the reports that lie where the words ask for new ones. If the harness exits with 2 or 4,
 * those that it has not replaced are removed. The words need not be a valid command line.
 */
void old_reports_watch(const char *const *words);

/* Removes the one at this path now, if one was noted there. */
void old_reports_remove(const char *path);

#endif
