/* The parts of the page. Whatever text they take from the report, they escape. */
#ifndef CUFAULT_HARNESS_HTML_PARTS_H
#define CUFAULT_HARNESS_HTML_PARTS_H

#include "harness/report/json_values.h"
#include "harness/util/escape.h"

/* A report, or a suite's case. */
struct view {
    FILE *stream;
    json_object *report;
    member_list runs;
    const char *anchor; /* starts the ids of its parts */
};

/* A member's text, escaped; empty if it has none. */
static inline const char *text_in(json_object *object, const char *key)
{
    return markup(get_text(object, key, ""));
}

/* Markup that names the process of a finding, a fault or a site, if it has one. */
const char *in_process(json_object *object);

/* Of a finding, a fault or a site. */
void html_stack(FILE *stream, json_object *owner);

void html_finding(FILE *stream, json_object *finding);

/* The outcome, replay, faults, timeline and output of a run, or of a finding of a series. */
void html_evidence(FILE *stream, json_object *run);

/* The same, with the run's findings and notes. */
void html_run(FILE *stream, json_object *run);

void html_sites(FILE *stream, json_object *run);
void html_timeline(FILE *stream, json_object *run);

/* Of a sweep or a stress. */
void html_series(const struct view *view);

void html_squeeze(const struct view *view);

/* From style.css. */
extern const char html_style[];

#endif
