/* A report as JUnit XML, in the form that Jenkins and GitLab read. */
#ifndef CUFAULT_HARNESS_REPORT_JUNIT_H
#define CUFAULT_HARNESS_REPORT_JUNIT_H

#include <json-c/json.h>

const char *junit_render(json_object *report);

#endif
