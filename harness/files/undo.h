/*
 * Keeps the undo logs of a campaign, in a hidden folder inside its output folder.
 *
 * Every run must find the program's files as the first did. So before a process changes a path, the
 * injector appends a record of its present state to a log, with a copy of the file if contents
 * would be lost. After the run, restore.c carries the log out from its last record to its first.
 *
 * The files that the baseline leaves are the ones that the user ends up with. What any later run
 * changes is put back after that run. What a fork server has changed must last as long as the
 * server does, so it has a log of its own.
 */
#ifndef CUFAULT_HARNESS_FILES_UNDO_H
#define CUFAULT_HARNESS_FILES_UNDO_H

#include <sys/types.h>

#include "harness/util/error.h"
#include "harness/verdict/run.h"

struct watched_file {
    const char *path;
    uint64_t inode;
    int watch;
};

/*
 * A process outside the runs may write to a file that they write too, such as a table of results to
 * which several jobs append. Putting that file back would destroy the other's work. So the files
 * are watched with inotify, and one that is found to be shared is left as it is from then on.
 */
struct sharing {
    LIST(struct watched_file) files;
    int events; /* It is open while there are files. */
};

/* It starts zeroed. */
struct undo {
    const char *root;
    const char *of_runs, *of_fork_server; /* These are the folders of the two logs. */
    /* With no baseline, restore_overwritten() saves files here. Otherwise it is NULL. */
    const char *keep;
    struct sharing sharing;
    pid_t guard;
    int guard_socket;
};

/*
 * Creates the logs, and starts a guard process that puts the files back if the harness is killed.
 * Call undo_close() whether or not this succeeds.
 */
bool undo_open(struct undo *undo, const char *out, const char *keep, struct error *error);

/* Begins to watch the files that the baseline has left. */
void sharing_watch(struct sharing *sharing, const struct run *baseline);

/* Drops the events so far, so that the harness's own writing does not count as an outsider's. */
void sharing_forget(const struct sharing *sharing);

/* Carries out one of the two logs. */
bool undo_restore(const struct undo *undo, const char *log, struct error *error);

/* Puts back what the logs still hold. If that fails, the folder stays, with its copies. */
bool undo_close(struct undo *undo, struct error *error);

/* Tells the injector of a run where its log is. `state` is the folder of the run state. */
bool undo_describe(const char *folder, const char *state, bool is_required,
                   struct undo_state *shared, struct error *error);

/* Call this after the run. It fails if a process had to end because it could not save a file. */
bool undo_check(const struct undo_state *shared, struct run *run, struct error *error);

#endif
