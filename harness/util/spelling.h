/* Finds the valid word that a mistyped one was meant to be. */
#ifndef CUFAULT_HARNESS_UTIL_SPELLING_H
#define CUFAULT_HARNESS_UTIL_SPELLING_H

#include "harness/util/text.h"

/* True if the two differ at most in letter case, and in '-' for '_'. Either may be NULL. */
bool same_word(const char *a, const char *b);

/* Returns the one of `words` that is the same word, or NULL. */
const char *find_word(const char *word, const text_list *words);

/*
 * Returns the end of an error message: "; did you mean 'x'?". If no word is close, it gives
 * `otherwise`, or lists the words if that is NULL.
 */
const char *suggest(const char *word, const text_list *words, const char *otherwise);

#endif
