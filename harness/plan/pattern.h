/* The regular expressions of a plan: POSIX extended, plus \d, \D and a leading (?i). */
#ifndef CUFAULT_HARNESS_PLAN_PATTERN_H
#define CUFAULT_HARNESS_PLAN_PATTERN_H

#include <regex.h>

#include "harness/plan/values.h"

struct pattern {
    const char *text;
    const char *posix;
    int flags;
    regex_t *regex; /* with no groups */
};

typedef LIST(struct pattern) pattern_list;

/* The field must be present. */
bool read_pattern(struct field field, struct pattern *pattern);

/* One pattern, or a list of them. */
bool read_patterns(struct field field, pattern_list *patterns);

/* True if it matches anywhere. ^ and $ match at every line. */
bool pattern_matches(const struct pattern *pattern, const char *text);

/* The first match, and then up to nine of its groups. Empty if there is none. */
text_list pattern_groups(const struct pattern *pattern, const char *text);

#endif
