/* A JSON report as one HTML page, which has no script and loads nothing. */
#ifndef CUFAULT_HARNESS_HTML_HTML_H
#define CUFAULT_HARNESS_HTML_HTML_H

#include <json-c/json.h>
#include <stdio.h>

const char *html_render(json_object *report);

/* Prints the chart of a run's device memory, if its record has a timeline. It is in timeline.c. */
void html_timeline(FILE *stream, json_object *run);

#endif
