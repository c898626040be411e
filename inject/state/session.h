/* This process's place in the run: the mapped run file and its entry in the process table. */
#ifndef CUFAULT_INJECT_STATE_SESSION_H
#define CUFAULT_INJECT_STATE_SESSION_H

#include <limits.h>
#include <stddef.h>
#include <stdint.h>

#include "common/state/run.h"

/*
 * In a fork server's folder, this links to the folder of the run whose reaper has this process id.
 */
#define REAPER_LINK_FORMAT "%s/reaper-%d"

struct session {
    struct state_run *run; /* This is NULL outside a run, where the hooks only pass calls on. */
    struct state_process *process; /* This is NULL if the table had no room. */
    char folder[PATH_MAX];
};

extern struct session session;

/* Joins the run named in the environment, if there is one. Call it once. */
void session_open(void);

/* Makes `folder` the session's, and maps its run file. NULL on failure. */
struct state_run *session_map_run(const char *folder);

/*
 * Moves the child of a fork server into the run that session_map_run() gave, with a copy of the
 * process table. The run takes the old one's address, so that pointers into it stay good.
 */
bool session_move(struct state_run *run);
bool session_replace_mapping(void *old, void *new, size_t capacity);

/* The child's entry is taken before the fork, so that children are listed in their order. */
void session_before_fork(void);
void session_in_child(void);

/* Looks at the rank's variables again: workers often set RANK after they start. */
void session_read_rank(void);

/* Nanoseconds since the run started. */
uint64_t session_elapsed(void);

void session_note_gap(enum gap gap);

/*
 * Gives a state file real storage up to `size`. Touching a hole of a mapped file on a full disk
 * would kill the program with SIGBUS.
 */
bool session_grow_file(const char *path, size_t from, size_t size);

/* Maps `capacity` bytes of a state file, which may be shorter. NULL on failure. */
void *session_map_file(const char *path, size_t capacity);

/*
 * This process's resident host memory, or 0 without /proc. It takes no lock and leaves errno alone.
 */
uint64_t host_resident_bytes(void);

/*
 * Many systems let a process be traced only by its ancestors, and by one process that it names. A
 * forked run does not descend from its harness.
 */
void session_admit_tracer(int pid);

/* For --gdb, this holds the run's first fault until the harness has attached the debugger. */
void session_await_debugger(void);

#endif
