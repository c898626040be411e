/*
 * Notices that runs which go side by side may have disturbed each other. With `--jobs auto` such a
 * run does not count, and the campaign goes on one run at a time.
 *
 * These runs share one undo log, so the user's files are safe. But they see each other's changes,
 * and their files are not compared. So they may only change files that are each run's own.
 */
#ifndef CUFAULT_HARNESS_CAMPAIGN_INTERFERENCE_H
#define CUFAULT_HARNESS_CAMPAIGN_INTERFERENCE_H

#include "harness/campaign/runner.h"

/* True if what the runs with no fault did to files is already a reason to go one at a time. */
bool interference_is_likely(const struct runner *runner);

/*
 * Call this after runs with no fault have gone side by side, and before their log is carried out.
 * Returns the paths that they have made. If interference_is_likely() is false, each of these has a
 * name that no other run chooses, as a temporary file has.
 */
text_list interference_find_temporaries(const struct runner *runner);

/* True if some run has changed a file that is neither ignored nor like one of `temporaries`. */
bool interference_in_files(const struct runner *runner, const text_list *temporaries);

/* True if the run ended as one does that finds its memory, its port or its lock taken. */
bool interference_in_run(const struct report *report);

#endif
