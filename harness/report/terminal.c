/* The report for a person: one line for the verdict, and one for each fact behind it. */
#include "harness/report/json.h"
#include "harness/report/rows.h"
#include "harness/report/sites.h"

enum {
    SHOWN_NOTES = 10,
};

static const struct remark *find_finding(const struct verdict *verdict, const char *kind)
{
    FOR_EACH (finding, verdict->findings)
        if (same(finding->kind, kind))
            return finding;
    return NULL;
}

static void add_findings(struct page *page, const struct verdict *verdict,
                         const struct site *looping)
{
    const struct remark *outcome = find_finding(verdict, "outcome");
    const struct stack *stack = looping ? &looping->stack : NULL;

    page_add(page, "outcome", outcome ? outcome->message : verdict_outcome_text(verdict),
             outcome && outcome->is_at_crash ? outcome->stack : stack);
    if (outcome && verdict->outcome == OUTCOME_HANG)
        rows_add_related(page, outcome);
    FOR_EACH (finding, verdict->findings)
        if (finding != outcome)
            rows_add_remark(page, finding);
}

/* A profile's table of sites shows the leftovers. */
static void add_notes(struct page *page, const struct verdict *verdict, bool is_profile)
{
    text_list kinds_noted = {0};

    FOR_EACH (note, verdict->notes)
        if (!is_profile || !same(note->kind, "leftover"))
            add_once(&kinds_noted, note->kind);
    FOR_EACH (kind, kinds_noted) {
        size_t count = 0;

        FOR_EACH (note, verdict->notes)
            if (same(note->kind, *kind) && ++count <= SHOWN_NOTES)
                rows_add_remark(page, note);
        if (count > SHOWN_NOTES)
            page_add(page, *kind, format("and %zu more", count - SHOWN_NOTES), NULL);
    }
}

const char *report_headline(const struct report *report)
{
    const struct verdict *verdict = &report->verdict;
    const struct run *run = report->evidence.run;
    uint64_t accepted = verdict_count_accepted(verdict, NULL);
    text_list kinds_found = {0};

    if (verdict->result == RESULT_INCONCLUSIVE)
        return run ? "INCONCLUSIVE  the run proves nothing"
                   : "INCONCLUSIVE  stopped after the baseline";

    bool untroubled = verdict->outcome == OUTCOME_RECOVERED && !run_faults_fired(run);
    if (verdict->result == RESULT_PASS)
        return format("PASS  %s %s%s", untroubled ? "finished" : outcome_names[verdict->outcome],
                      rows_cause_text(&report->evidence),
                      accepted ? format(", with %s", format_count(accepted, "accepted finding"))
                               : "");
    FOR_EACH (finding, verdict->findings)
        add_once(&kinds_found,
                 same(finding->kind, "outcome") ? outcome_names[verdict->outcome] : finding->kind);
    return format("FAIL  %s %s", join(&kinds_found, " and "), rows_cause_text(&report->evidence));
}

static struct overview overview_of(const struct report *report)
{
    report_list reports = {0};

    PUSH(reports, report);

    struct overview overview = reports_overview("run", &reports);
    overview.headline = report_headline(report);
    return overview;
}

const char *report_text(const struct report *report)
{
    const struct verdict *verdict = &report->verdict;
    const struct run *run = report->evidence.run;
    /* A test suite that arms faults itself is not here for a profile. */
    bool is_profile = run && report->evidence.plan->profile && !run_armed_faults(run);
    struct page page = {.names_processes = run && run_cuda_processes(run) > 1};
    struct overview overview = overview_of(report);
    struct draft draft;
    FILE *stream = draft_begin(&draft);

    if (run) {
        rows_add_faults(&page, run);
        add_findings(&page, verdict, run_looping_site(run));
    }
    if (is_profile)
        sites_add_totals(&page, run);
    add_notes(&page, verdict, is_profile);
    rows_add_caveats(&page, &overview);
    if (verdict->result == RESULT_FAIL)
        page_add(&page, "replay", report->replay_command, NULL);
    rows_print_headline(&overview, stream);
    page_print(&page, stream);
    if (is_profile)
        sites_print(&report->evidence, stream);
    return draft_end(&draft);
}

struct document report_document(const struct report *report)
{
    struct overview overview = overview_of(report);
    const char *text = report_text(report);
    json_object *root = json_begin(&overview, text);
    json_object *runs = add_array(root, "runs");

    if (report->evidence.run)
        json_fill_run(append_object(runs), report);
    return (struct document){overview.result, text, json_end(root)};
}
