/* Makes any bytes safe to show, to embed in markup, or to paste into a shell. */
#ifndef CUFAULT_HARNESS_UTIL_ESCAPE_H
#define CUFAULT_HARNESS_UTIL_ESCAPE_H

/* Returns the text with '?' for every byte that is not part of valid UTF-8. */
const char *valid_utf8(const char *text);

/* This also puts '?' for control characters other than tabs and line feeds. */
const char *printable(const char *text);

/* This is like printable(), but puts a space for a tab and '?' for a line feed. */
const char *one_line(const char *text);

/* Returns printable text that is fit for an element or a quoted attribute of HTML or XML. */
const char *markup(const char *text);

/* Quotes one word for a POSIX shell. The result is printable, whatever bytes it stands for. */
const char *shell_quote(const char *word);

/* Quotes and joins the words of an array that ends with NULL. */
const char *shell_line(const char *const *words);

#endif
