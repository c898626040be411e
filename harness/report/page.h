/* Lays out rows for a terminal. Each has a label, a text and perhaps a place in the source. */
#ifndef CUFAULT_HARNESS_REPORT_PAGE_H
#define CUFAULT_HARNESS_REPORT_PAGE_H

#include "harness/util/text.h"

struct row {
    const char *label, *text;
    const char *place;  /* It may be NULL. */
    bool is_command; /* The text is for a shell, so its line breaks and tabs must stay. */
};

/* It starts zeroed. */
struct page {
    LIST(struct row) rows;
    bool names_processes; /* The run has several, so a row says which one it is about. */
    bool is_table;        /* A place stays on the line of its text, however long that is. */
    int indent;
};

void page_add(struct page *page, const char *label, const char *text, const char *place);
void page_print(const struct page *page, FILE *stream);

#endif
