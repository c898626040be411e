/* The report of a suite: a line for each case, and then the whole report of each that did not pass.
 */
#include "harness/report/suite.h"

#include "harness/report/json.h"
#include "harness/report/rows.h"
#include "harness/util/escape.h"

struct tally {
    uint64_t results[RESULT_INCONCLUSIVE + 1];
    uint64_t skipped;
};

static bool is_skipped(json_object *entry)
{
    return same(get_text(entry, "verdict", NULL), SKIPPED);
}

/* A plan that several cases share has each entry counted once. */
static void add_accepted(struct overview *overview, const struct accepted *accepted)
{
    FOR_EACH (known, overview->accepted) {
        if (same(known->place, accepted->place)) {
            known->matches += accepted->matches;
            return;
        }
    }
    PUSH(overview->accepted, *accepted);
}

static void add_case(struct overview *overview, struct tally *tally, json_object *entry)
{
    struct overview own = json_read_overview(entry);
    const char *name = get_text(entry, "name", "");

    tally->skipped += is_skipped(entry);
    if (is_skipped(entry))
        return;
    tally->results[own.result]++;
    overview->result = result_worse(overview->result, own.result);
    overview->device = overview->device ? overview->device : own.device;
    overview->backend = own.backend == BACKEND_SIM ? BACKEND_SIM : overview->backend;
    overview->duration += own.duration;
    add_all_once(&overview->unchecked, &own.unchecked);
    FOR_EACH (doubt, own.doubts)
        if (own.result != RESULT_PASS)
            PUSH(overview->doubts, format("%s: %s", name, *doubt));
    FOR_EACH (accepted, own.accepted)
        add_accepted(overview, accepted);
}

static const char *headline(enum result result, const struct tally *tally, size_t cases)
{
    static const char *const words[] = {
        [RESULT_PASS] = "passed", [RESULT_FAIL] = "failed", [RESULT_INCONCLUSIVE] = "inconclusive"};
    text_list parts = {0};

    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (tally->results[i])
            PUSH(parts, format("%" PRIu64 " %s", tally->results[i], words[i]));
    if (tally->skipped)
        PUSH(parts, format("%" PRIu64 " skipped", tally->skipped));
    return format("%s  %s%s%s", result_headlines[result], format_count(cases, "case"),
                  cases ? ": " : "", join(&parts, ", "));
}

static struct overview sum_up(const struct suite_report *report)
{
    struct overview overview = {"suite", .backend = report->backend};
    struct tally tally = {0};

    add_all_once(&overview.doubts, &report->doubts);
    FOR_EACH (entry, report->cases)
        add_case(&overview, &tally, *entry);
    if (tally.skipped == report->cases.count)
        PUSH(overview.doubts, tally.skipped ? "every case was skipped" : EMPTY_SHARD);
    if (tally.skipped)
        PUSH(overview.unchecked,
             format("%s for another backend", format_count(tally.skipped, "case")));
    if (report->left_out)
        PUSH(overview.unchecked,
             format("%s that a filter left out", format_count(report->left_out, "case")));
    if (report->shard.count)
        PUSH(overview.unchecked, shard_caveat(&report->shard));
    if (overview.doubts.count)
        overview.result = result_worse(overview.result, RESULT_INCONCLUSIVE);
    overview.headline = headline(overview.result, &tally, report->cases.count);
    return overview;
}

static const char *suite_text(const struct suite_report *report, const struct overview *overview)
{
    struct page table = {0};
    struct page caveats = {0};
    struct draft draft;
    FILE *stream = draft_begin(&draft);

    rows_print_headline(overview, stream);
    FOR_EACH (entry, report->cases)
        page_add(&table, one_line(get_text(*entry, "name", "")), get_text(*entry, "headline", ""),
                 NULL);
    page_print(&table, stream);
    FOR_EACH (entry, report->cases)
        if (json_read_result(*entry) != RESULT_PASS && *get_text(*entry, "text", ""))
            fprintf(stream, "\n--- %s\n%s", one_line(get_text(*entry, "name", "")),
                    printable(get_text(*entry, "text", "")));
    rows_add_accepted(&caveats, overview);
    rows_add_caveats(&caveats, overview);
    fputs(caveats.rows.count ? "\n" : "", stream);
    page_print(&caveats, stream);
    return draft_end(&draft);
}

static int compare_cases(const void *left, const void *right)
{
    return compare_numbers(get_number(*(json_object *const *)left, "number"),
                           get_number(*(json_object *const *)right, "number"));
}

/* Its runs move to the report's own `runs`, as for any other command. */
static void move_case(json_object *entry, json_object *cases, json_object *all_runs)
{
    member_list runs = get_items(entry, "runs");

    add_number(entry, "first_run", json_object_array_length(all_runs));
    add_number(entry, "run_count", runs.count);
    FOR_EACH (run, runs) {
        add_text(*run, "case", get_text(entry, "name", ""));
        json_object_array_add(all_runs, json_object_get(*run));
    }
    json_object_object_del(entry, "runs");
    json_object_array_add(cases, entry);
}

struct document suite_document(struct suite_report *report)
{
    SORT(report->cases, compare_cases);

    struct overview overview = sum_up(report);
    const char *text = suite_text(report, &overview);
    json_object *root = json_begin(&overview, text);
    json_object *own = add_object_if(root, "suite", true);
    json_object *cases = add_array(root, "cases");
    json_object *runs = add_array(root, "runs");

    add_number(own, "cases_planned", report->planned);
    add_number(own, "cases_filtered_out", report->left_out);
    FOR_EACH (entry, report->cases)
        move_case(*entry, cases, runs);
    if (report->shard.count)
        shard_write(root, &report->shard);
    return (struct document){overview.result, text, json_end(root)};
}
