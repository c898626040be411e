/*
 * Regular expressions: POSIX's extended ones, plus \d, \s, \w, their capitals and a leading (?i).
 * PCRE2 matches them, within limits on time and memory.
 */
#ifndef CUFAULT_HARNESS_UTIL_PATTERN_H
#define CUFAULT_HARNESS_UTIL_PATTERN_H

#include "harness/util/error.h"

struct pattern {
    const char *text;
    const char *place; /* where it was written, for errors */
    struct matcher *matcher;
};

typedef LIST(struct pattern) pattern_list;

/* The caller sets the pattern's text and place. */
bool pattern_compile(struct pattern *pattern, struct error *error);

/* True if the pattern matches anywhere in the text. ^ and $ match at every line. */
bool pattern_matches(const struct pattern *pattern, const char *text);
/* Does the same for an expression of cufault's own, which it compiles for this one search. */
bool text_matches(const char *text, const char *expression);

/* Returns the first match in a line and up to nine of its groups, or else an empty list. */
text_list pattern_groups(const struct pattern *pattern, const char *line);

/*
 * Fails if a search has run into a limit. From then on the pattern has matched nothing, so no
 * verdict that used it can be trusted. It accepts a pattern that is all zero.
 */
bool pattern_check(const struct pattern *pattern, struct error *error);

#endif
