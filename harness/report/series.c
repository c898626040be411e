/* The report of a sweep or a stress for a person: each cause once, then what was covered. */
#include "harness/report/series.h"

#include "common/sizes.h"
#include "harness/report/rows.h"
#include "harness/util/escape.h"
#include "harness/util/table.h"
#include "harness/verdict/message.h"

enum {
    SHOWN_PLACES = 5
};

static const char *headline(const struct series_report *report, const char *result,
                            const struct series_counts *counts)
{
    const char *runs = format_count(counts->runs, "run");

    if (report->is_sweep)
        runs = format("%s at %s", runs, format_count(counts->sites_tried, "site"));
    return format(
        "%s  %s in %s", result,
        report->causes.count ? format_count(report->causes.count, "defect") : "no finding", runs);
}

static void add_rows(struct page *page, const row_list *rows)
{
    FOR_EACH (row, *rows)
        PUSH(page->rows, *row);
}

static void add_more(struct page *page, size_t count, const char *noun)
{
    if (count > SHOWN_PLACES)
        page_add(page, "", format("and %s", format_count(count - SHOWN_PLACES, noun)), NULL);
}

static void add_findings(struct page *page, const struct cause *cause)
{
    const struct summary *summary = cause->summary;
    const struct summary_finding *first = &summary->findings.items[cause->findings.items[0]];

    /* An outcome that is a finding comes first among them. */
    if (!same(first->sign.name, outcome_names[summary->outcome]))
        page_add(page, "outcome", summary->outcome_text, NULL);
    FOR_EACH (index, cause->findings)
        add_rows(page, &summary->findings.items[*index].rows);
    if (summary->message)
        page_add(page, "message", summary->message, NULL);
    for (size_t i = 0; i < cause->other_places.count && i < SHOWN_PLACES; i++)
        PUSH(page->rows,
             (struct row){i ? "" : "also", "after a fault at", cause->other_places.items[i]});
    add_more(page, cause->other_places.count, "other place");
}

static void add_standing(struct page *page, const struct series_report *report,
                         const struct cause *cause)
{
    if (cause->shrunk_from)
        page_add(page, "shrunk", format("from %s", format_count(cause->shrunk_from, "fault")),
                 NULL);
    if (cause->may_shrink_further)
        page_add(page, "", "fewer faults may do: shrinking did not get to its end", NULL);
    if (cause->certainty == CERTAINTY_FLAKY)
        page_add(page, "flaky",
                 format("it came back in %" PRIu64 " of %s%s", cause->recurrences,
                        format_count(most(cause->repeats, 1), "repeat"),
                        report->jobs > 1 ? "; if the runs disturb each other, use --jobs 1" : ""),
                 NULL);
    if (cause->certainty == CERTAINTY_UNCONFIRMED)
        page_add(page, "caution", "there was no time to confirm it by a fresh run", NULL);
}

const char *series_cause_text(const struct series_report *report, size_t number)
{
    const struct cause *cause = report->causes.items[number - 1];
    const struct summary *summary = cause->summary;
    struct page page = {0};
    text_list names = {0};
    struct draft draft;
    FILE *stream = draft_begin(&draft);

    FOR_EACH (index, cause->findings)
        add_once(&names, summary->findings.items[*index].sign.name);
    fprintf(stream, "%zu. %s%s %s, in %s\n", number,
            cause->certainty == CERTAINTY_FLAKY ? "flaky " : "", one_line(join(&names, " and ")),
            one_line(summary->cause_text), format_count(most(cause->runs.count, 1), "run"));
    add_rows(&page, &summary->fault_rows);
    add_findings(&page, cause);
    add_standing(&page, report, cause);
    page_add(&page, "replay", summary->replay_command, NULL);
    page_print(&page, stream);
    return draft_end(&draft);
}

static void add_sites(struct page *page, const struct series_report *report,
                      const struct series_counts *counts)
{
    uint64_t untried = report->targets.count - counts->sites_tried;
    size_t listed = 0;

    page_add(page, "sites",
             format("%" PRIu64 " tried, %" PRIu64 " not reached%s", counts->sites_tried,
                    counts->sites_not_reached,
                    untried
                        ? format(", %" PRIu64 " %s", untried,
                                 report->shard.count && !report->was_interrupted ? "in other shards"
                                                                                 : "still to do")
                        : ""),
             NULL);
    FOR_EACH (target, report->targets)
        if ((*target)->was_tried && !(*target)->was_reached && ++listed <= SHOWN_PLACES)
            PUSH(page->rows,
                 (struct row){"", format("  not reached: %s", (*target)->call), (*target)->place});
    add_more(page, listed, "other site");
}

static void add_runs(struct page *page, const struct series_report *report,
                     const struct series_counts *counts)
{
    text_list parts = {0};

    for (enum outcome outcome = 0; outcome < OUTCOME_COUNT; outcome++)
        if (counts->outcomes[outcome])
            PUSH(parts,
                 format("%" PRIu64 " %s", counts->outcomes[outcome], outcome_names[outcome]));
    page_add(
        page, "runs",
        format("%s%s%s", parts.count ? join(&parts, ", ") : "none",
               counts->unfaulted ? format("; %" PRIu64 " met no fault", counts->unfaulted) : "",
               report->resumed ? format("; %" PRIu64 " resumed", report->resumed) : ""),
        NULL);
}

/* That passes, but a program that retries may have been expected to survive these. */
static void add_surrenders(struct page *page, const struct series_report *report)
{
    struct table seen = {0};
    size_t count = 0;

    FOR_EACH (trial, report->trials) {
        const struct summary *summary = (*trial)->summary;
        if (!summary || summary->outcome != OUTCOME_CLEAN_ERROR || summary->faults_fired != 1 ||
            summary->findings.count || !summary->fault_rows.count)
            continue;

        const char *key = message_without_numbers(summary->message);
        if (table_get(&seen, key))
            continue;
        table_set(&seen, key, page);
        if (++count <= SHOWN_PLACES)
            PUSH(page->rows, (struct row){count > 1 ? "" : "gave up",
                                          summary->message ? summary->message : "with no message",
                                          summary->fault_rows.items[0].place});
    }
    add_more(page, count, "other message");
}

static void add_adaptations(struct page *page, const struct series_report *report)
{
    text_list lines = {0};

    FOR_EACH (trial, report->trials) {
        const struct summary *summary = (*trial)->summary;

        if (!summary || !summary->announcement || list_has(&lines, summary->announcement) ||
            lines.count == SHOWN_PLACES)
            continue;
        PUSH(page->rows,
             (struct row){lines.count ? "" : "adapted", summary->announcement,
                          summary->fault_rows.count ? summary->fault_rows.items[0].place : NULL});
        PUSH(lines, summary->announcement);
    }
}

static void add_method(struct page *page, const struct series_report *report)
{
    const char *start = report->forks ? "forked at the first cuInit" : "afresh for each run";

    page_add(page, "started",
             report->why_not_forked ? format("%s, because %s", start, report->why_not_forked)
                                    : start,
             NULL);
    if (report->jobs > 1 || report->job_limit)
        page_add(page, "jobs",
                 format("%u%s%s", report->jobs,
                        report->cards > 1 ? format(" on %u cards", report->cards) : "",
                        report->job_limit ? format(", because %s", report->job_limit) : ""),
                 NULL);
}

static const char *series_text(const struct series_report *report, const struct overview *overview,
                               const struct series_counts *counts)
{
    struct page page = {0};
    struct draft draft;
    FILE *stream = draft_begin(&draft);

    rows_print_headline(overview, stream);
    for (size_t i = 0; i < report->causes.count; i++)
        fprintf(stream, "\n%s", series_cause_text(report, i + 1));
    fputs(report->causes.count ? "\n" : "", stream);
    if (report->is_sweep)
        add_sites(&page, report, counts);
    add_runs(&page, report, counts);
    add_surrenders(&page, report);
    add_adaptations(&page, report);
    if (report->jobs)
        add_method(&page, report);
    rows_add_accepted(&page, overview);
    rows_add_caveats(&page, overview);
    page_print(&page, stream);
    return draft_end(&draft);
}

struct document series_document(const struct series_report *report)
{
    struct overview overview = series_sum_up(report);
    struct series_counts counts = series_count(report);
    const struct report *bad = report->bad_baseline;

    overview.headline =
        bad ? report_headline(bad) : headline(report, result_headlines[overview.result], &counts);

    const char *text = bad ? report_text(bad) : series_text(report, &overview, &counts);
    return (struct document){overview.result, text, series_json(report, &overview, text)};
}
