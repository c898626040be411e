/*
 * Reads the files that a run has written, before they are put back: those that its undo log names,
 * and those that the plan lists in `expect.same_files`.
 */
#ifndef CUFAULT_HARNESS_FILES_OUTPUT_FILES_H
#define CUFAULT_HARNESS_FILES_OUTPUT_FILES_H

#include "harness/verdict/run.h"

/*
 * Fills in `run->written` from the undo logs in these folders, the earlier first. A file that is as
 * in `baseline`, which may be NULL, shares its contents.
 */
void output_files_collect(const text_list *folders, const struct run *baseline, struct run *run);

/* Frees the contents that the run does not share. Their sizes and hashes stay. */
void output_files_drop_contents(struct run *run, const struct run *baseline);

/* Identifies each listed file before the run, so that a stale one cannot pass for a new one. */
text_list output_files_identify(const text_list *paths);

/* Fills in `run->files` for the same list, after the run. */
void output_files_read_listed(const text_list *paths, const text_list *before, struct run *run);

#endif
