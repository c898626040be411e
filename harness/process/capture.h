/* Passes one of the program's output streams on, logs it, and keeps it for the verdict. */
#ifndef CUFAULT_HARNESS_PROCESS_CAPTURE_H
#define CUFAULT_HARNESS_PROCESS_CAPTURE_H

#include "harness/util/error.h"
#include "harness/verdict/run.h"

struct capture {
    int pipe; /* It is -1 once the stream has ended. */
    int onward, log;
    int log_error; /* It is the errno of a write to the log that failed, or 0. */
    struct output *output;
    size_t capacity;
    bool mid_line;

    /* An output that outgrows the memory goes to a nameless file, up to this many bytes. */
    uint64_t spool_limit, spooled;
    int spool;
};

#define CAPTURE_CLOSED ((struct capture){.pipe = -1, .onward = -1, .log = -1, .spool = -1})

/*
 * Logs to `output->log` unless that is NULL, and passes on unless `onward` is -1. Sets `*stream` to
 * a descriptor for the program, which the caller closes.
 */
bool capture_open(struct capture *capture, int onward, struct output *output, int *stream,
                  struct error *error);

/* Logs and keeps this text as the program's, without passing it on. */
void capture_add(struct capture *capture, const char *data, size_t size);

/* Handles some of what is waiting in the pipe. Returns false if there was nothing. */
bool capture_read(struct capture *capture);

/* Reads the rest, and adds `appendix` unless that is NULL. Fails if the log is incomplete. */
bool capture_finish(struct capture *capture, const struct output *appendix, struct error *error);

void capture_close(struct capture *capture);

/* Unmaps the file that holds the whole of a truncated output. */
void capture_drop_whole(struct output *output);

#endif
