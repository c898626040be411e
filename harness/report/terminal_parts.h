/* What the files that render the terminal's text share. */
#ifndef CUFAULT_HARNESS_REPORT_TERMINAL_PARTS_H
#define CUFAULT_HARNESS_REPORT_TERMINAL_PARTS_H

#include "harness/report/folding.h"
#include "harness/report/page.h"
#include "harness/report/places.h"
#include "harness/report/wording.h"

/* A report or a suite's case, and where its text goes. */
struct printout {
    FILE *stream;
    struct screen screen;
    json_object *report;
    member_list runs;
};

/* A page about one run. */
struct run_page {
    struct page page;
    const struct places *places;
    bool names_processes; /* The run has several, so a row says which one it is about. */
};

/* terminal_rows.c words the parts of a run. `run` may also be a defect, which has their members. */
struct run_page page_for(json_object *run, const struct places *places);
const char *in_process(const struct run_page *page, const char *text, json_object *entry);
void add_entry(struct run_page *page, const char *label, const char *text, json_object *entry);
void add_holders(struct run_page *page, json_object *refusal);
void add_faults(struct run_page *page, json_object *run);
void add_suspects(struct run_page *page, const struct folded *folded);
void add_outcome(struct run_page *page, json_object *run, json_object *finding);
void add_findings(struct run_page *page, const struct folded *folded, json_object *left_out);
void add_notes(struct run_page *page, json_object *run, bool is_profile);
void add_hint(struct page *page, json_object *owner);
void add_caveats(struct page *page, json_object *report);
void add_replay(struct page *page, json_object *run);

/* These print a report's body. The last two add rows to the page that follows it. */
void print_single_run(const struct printout *out);
void print_squeeze(const struct printout *out, struct page *end);
void print_multi_run(const struct printout *out, struct page *end);

#endif
