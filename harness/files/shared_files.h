/*
 * Notices when a process outside the runs writes to a file that they write too, such as a table of
 * results to which several jobs append. Putting that file back would destroy the other's work, so
 * it is left as it is from then on.
 */
#ifndef CUFAULT_HARNESS_FILES_SHARED_FILES_H
#define CUFAULT_HARNESS_FILES_SHARED_FILES_H

#include "harness/verdict/run.h"

struct watched_file {
    const char *path;
    uint64_t inode;
    int watch;
};

/* It starts zeroed, and is closed with sharing_close(). */
struct sharing {
    LIST(struct watched_file) files;
    int events; /* It is open while there are files. */
};

/* Begins to watch the files that the baseline has left. */
void sharing_watch(struct sharing *sharing, const struct run *baseline);
void sharing_close(struct sharing *sharing);

/*
 * Marks the files that an outsider has written to. Call this before the files are put back. `logs`
 * are the folders of the campaign's undo logs.
 */
void sharing_look(const struct sharing *sharing, const text_list *logs);

/* Call this afterwards, so that putting them back does not count as another's writing. */
void sharing_forget(const struct sharing *sharing);

#endif
