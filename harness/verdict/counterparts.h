/* Finds the file of one run that stands for a file of another. */
#ifndef CUFAULT_HARNESS_VERDICT_COUNTERPARTS_H
#define CUFAULT_HARNESS_VERDICT_COUNTERPARTS_H

#include "harness/verdict/verdict.h"

typedef LIST(const struct written_file *) written_list;

/*
 * The run's version of a file that the baseline wrote, or NULL. Its path may have other numbers in
 * it, such as the time or the number of the experiment.
 */
const struct written_file *written_counterpart(const struct run *baseline,
                                               const struct written_file *usual,
                                               const struct run *run);

#endif
