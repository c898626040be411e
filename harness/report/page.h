/* Lays out rows of a report for a terminal: a label, a text and perhaps a place. */
#ifndef CUFAULT_HARNESS_REPORT_PAGE_H
#define CUFAULT_HARNESS_REPORT_PAGE_H

#include <stdio.h>

#include "harness/verdict/run.h"

struct row {
    const char *label, *text;
    const char *place; /* may be NULL */
};

typedef LIST(struct row) row_list;

struct page {
    row_list rows;
    bool names_processes;
    bool is_table; /* a place always stays on the line of its text */
    int indent;
};

void page_add(struct page *page, const char *label, const char *text, const struct stack *stack);

/* The text, with the process if the page has to tell several apart. */
const char *page_in_process(const struct page *page, const char *text,
                            const struct process *process);

void page_print(const struct page *page, FILE *stream);

#endif
