/* Recognises the lines in which a program says that it now works in another way. */
#ifndef CUFAULT_HARNESS_RESULTS_ANNOUNCEMENTS_H
#define CUFAULT_HARNESS_RESULTS_ANNOUNCEMENTS_H

#include "harness/results/alignment.h"

/*
 * True for a new line such as "falling back to smaller tiles" (`expected` is then NULL), and for a
 * line in which a setting has changed, as from "batch size 64" to "batch size 32".
 */
bool is_announcement(const struct parsed_line *expected, const struct parsed_line *actual);

/*
 * True if the change or the loss of the expected line concerns no result, as from "device: gpu" to
 * "device: cpu". `actual` is NULL for a line that is missing.
 */
bool tells_only_the_method(const struct parsed_line *expected, const struct parsed_line *actual);

#endif
