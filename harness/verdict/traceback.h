/* Reads the tracebacks that Python has printed, to find the exceptions that a run ended with. */
#ifndef CUFAULT_HARNESS_VERDICT_TRACEBACK_H
#define CUFAULT_HARNESS_VERDICT_TRACEBACK_H

#include "harness/verdict/run.h"

struct traceback {
    const char *type;    /* "KeyError", "torch.OutOfMemoryError" */
    const char *summary; /* The line that has the type, and the start of the message. */
    /*
     * The lines after that one: the rest of the message, the exception's notes, and whatever the
     * program printed next. Nothing in the text tells these apart.
     */
    text_list rest;
    frame_list frames; /* The innermost comes first. There is at least one. */
    const char *code;  /* The source line of the innermost frame, or NULL if none was printed. */
    const struct traceback *cause;   /* The exception that `raise ... from` names, or NULL. */
    const struct traceback *context; /* The one that was being handled, or NULL. */
    bool is_in_group;                /* It is a member of an exception group. */
    /* No handler can have printed it, as it reaches the start of its program or its worker. */
    bool is_uncaught;
};

typedef LIST(const struct traceback *) traceback_list;

/*
 * Returns the exceptions that may have ended a process or a thread of the run, earliest first.
 * That is the last one of each, without those that `usual` has too. A launcher's own exception is
 * left out, as it only says that a worker has failed. `usual` may be NULL.
 */
traceback_list final_tracebacks(const struct run *run, const struct run *usual);

/* Returns a key that is the same for exceptions of one type that were raised on one line. */
const char *exception_key(const char *type, const struct frame *frame);

#endif
