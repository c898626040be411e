/* Takes the values of variables out of a finished report. Its other forms are made from the JSON.
 */
#ifndef CUFAULT_HARNESS_REPORT_REDACTION_H
#define CUFAULT_HARNESS_REPORT_REDACTION_H

#include "harness/plan/suite.h"
#include "harness/report/report.h"

/* For the report of a suite's case. Its replay commands leave the variables to the shell. */
void redact_case(json_object *report, const struct suite_case *entry);

/* For a command that was typed, whose server's drive may use variables. */
void redact_document(struct document *document);

/* The case's folder as a replay command changes to it. With "./" in front, CDPATH does not count.
 */
struct expansion replay_folder(const struct suite_case *entry);

#endif
