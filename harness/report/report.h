/*
 * A command's report is one JSON object: an overview, the records of its runs, and what the command
 * adds. The terminal's text, the HTML page and JUnit are all rendered from that object alone.
 */
#ifndef CUFAULT_HARNESS_REPORT_REPORT_H
#define CUFAULT_HARNESS_REPORT_REPORT_H

#include "harness/report/json_values.h"
#include "harness/verdict/verdict.h"

/* A suite's case may have this in place of a verdict. */
#define SKIPPED "skipped"

enum {
    JSON_FORMAT = 1
};

/* How sure a sweep or a stress is of a defect. */
enum certainty {
    CERTAINTY_CONFIRMED,
    CERTAINTY_FLAKY,
    CERTAINTY_UNCONFIRMED, /* The campaign was interrupted before a run could confirm it. */
};

extern const char *const certainty_names[];

/* One run that has been judged, before it becomes a record. */
struct report {
    const char *const *command; /* It ends with NULL. */
    struct evidence evidence;
    struct verdict verdict;
    const char *replay_plan;    /* A path, or NULL if there was no faulted run. */
    const char *replay_command; /* A line for a POSIX shell. */
};

/* How many findings an entry of `accept` has matched. */
struct accepted {
    const char *place, *kind, *reason;
    bool is_shared;
    uint64_t matches;
};

typedef LIST(struct accepted) accepted_list;

/* What the runs of a command come to together. */
struct overview {
    const char *mode; /* The name of the command, such as "sweep". */
    const char *const *command;
    const char *plan; /* A path, or NULL. */
    enum backend backend;
    uint64_t seed;
    enum result result;
    const char *summary; /* The headline without its verdict. */
    text_list inconclusive, unchecked;
    accepted_list accepted;
    const char *device; /* It may be NULL. */
    uint64_t duration;
    const struct verdict *unusable_baseline; /* If this is set, no faulted run was made. */
};

/* A finished report. */
struct document {
    enum result result;
    const char *text, *json;
};

/* Returns the overview of a command that has run nothing yet. */
struct overview overview_begin(const char *mode, const char *const *command, const struct plan *plan);

/* Adds a run, or a baseline that was of no use. The summary is then that run's own. */
void overview_add(struct overview *overview, const struct report *report);

/* Returns a new report that has only these members. */
json_object *overview_write(const struct overview *overview);
struct overview overview_read(json_object *root);

/* Sets the verdict, which may be SKIPPED, and the headline of a report or of a suite's case. */
void report_set_verdict(json_object *root, const char *verdict, const char *summary);

/* Reads the verdict of a report or of a part of one. */
enum result report_result(json_object *object);

/* Renders the report's text into it, and puts the object. */
struct document report_finish(json_object *root);

/* Returns the report's JSON as it is written to a file, and puts the object. */
const char *report_json(json_object *root);

/* The report of `cufault run`. */
struct document report_document(const struct report *report);

/* Says what the run was put through: "after a failed allocation under a cap of 8 GiB". */
const char *run_circumstances(const struct evidence *evidence);

/* A failure outranks an inconclusive result, and that a pass. */
enum result result_worse(enum result one, enum result other);
enum exit_status result_exit_status(enum result result);

#endif
