/*
 * A program removes at its end the temporary files that it made at its start. Forked runs have one
 * start between them, so those that go side by side leave these files for each other.
 */
#ifndef CUFAULT_INJECT_FILES_REMOVALS_H
#define CUFAULT_INJECT_FILES_REMOVALS_H

#include <stdbool.h>

/* True if the file must stay, although the program is told that it was removed. */
bool removals_spare(int folder, const char *path);

#endif
