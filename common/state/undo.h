/*
 * The undo log, with which the harness puts back the files that a run has changed.
 *
 * Before a process changes a file, it appends a record of how the file was to the log, and saves a
 * copy if contents would be lost. The harness undoes the records from the last to the first. Runs
 * that go side by side share a log, and a process holds an flock() on it while it adds a record.
 */
#ifndef CUFAULT_COMMON_STATE_UNDO_H
#define CUFAULT_COMMON_STATE_UNDO_H

#include <stdatomic.h>
#include <stdint.h>

/* The names inside the log's folder. */
#define UNDO_LOG "log"
#define UNDO_COPY_FORMAT "copy-%016llx"
/* Its size counts how often the runs have opened the file with this inode number for writing. */
#define UNDO_OPENS_FORMAT UNDO_MARKS "/opens-%llu"
#define UNDO_MARKS "marks" /* It has an empty file for each path that has a record already. */

enum {
    UNDO_PATH_SIZE = 1024
};

/* This lies in the run file. */
struct undo_state {
    char folder[UNDO_PATH_SIZE];    /* It is empty if the run's files are not followed. */
    char exempt[2][UNDO_PATH_SIZE]; /* cufault's own folders. */
    uint32_t is_required;    /* A process that cannot save a file must end before it changes it. */
    _Atomic int32_t failure; /* The errno of the first file that could not be saved. */
    char unsaved[UNDO_PATH_SIZE];       /* That file. */
    _Atomic uint32_t has_ended_process; /* A process has ended itself for that reason. */
};

/* What was at the path before the change. */
enum undo_type {
    UNDO_NOTHING = 1,
    UNDO_FILE,    /* A file, of which there is a copy. */
    UNDO_SHORTER, /* A file that is only appended to, so that its size is enough. */
    UNDO_LINK,    /* A symbolic link to the second path. */
    UNDO_FOLDER,
    UNDO_MODE,  /* Something whose permissions are changed. */
    UNDO_MOVED, /* A folder that is renamed to the second path. */
};

/* Two terminated absolute paths follow it, of which the second may be empty. */
struct undo_record {
    uint32_t length; /* With the paths. */
    uint32_t type;
    uint32_t mode;
    uint32_t is_recent; /* The file changed so lately that its times may not show another change. */
    uint32_t owner, group;
    uint64_t inode, size;
    uint64_t modified_at, changed_at; /* Its mtime and ctime, in nanoseconds. */
    uint64_t copy;
};

#endif
