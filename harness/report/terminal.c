/* The report for a person: one line for the verdict, and one for each fact behind it. */
#include "common/calls/statuses.h"
#include "harness/report/rows.h"
#include "harness/report/sites.h"
#include "harness/verdict/faults.h"

enum {
    SHOWN_FAULTS = 6,
    SHOWN_NOTES = 10,
};

static const char *fault_text(const struct fault *fault)
{
    const struct site_faults *fired = fault->fired;
    const struct status *status = fault_status(fault);
    const char *text = format("%s -> %s", fault_call_text(fault->site, fired->size),
                              status ? status->text : "error");

    if (fault_is_refusal(fault))
        text = format("%s (%s)", text, fault_cause(fault));
    return fired->count > 1 ? format("%s, %" PRIu64 " times", text, fired->count) : text;
}

static const char *surfacing_text(const struct fault *fault)
{
    const struct status *status = fault_surfaced_as(fault);
    const char *call = calls[fault->site->enclosing].name;
    int code = fault->site->surfacing.status;

    if (!code)
        return format("  which %s absorbed", call);
    return format("  so %s -> %s", call, status ? status->name : format("status %d", code));
}

static void add_faults(struct page *page, const struct run *run)
{
    fault_list faults = run_faults(run);

    for (size_t i = 0; i < faults.count && i < SHOWN_FAULTS; i++) {
        const struct fault *fault = &faults.items[i];
        page_add(page, "fault", page_in_process(page, fault_text(fault), fault->process),
                 &fault->site->stack);
        if (fault_surfaced(fault))
            page_add(page, "", surfacing_text(fault), NULL);
        if (run->shortages.count && run->shortages.items[0].at == fault->fired->first_at)
            rows_add_holders(page, run, run->shortages.items);
    }
    if (faults.count > SHOWN_FAULTS)
        page_add(page, "fault",
                 format("and at %s", format_count(faults.count - SHOWN_FAULTS, "other site")),
                 NULL);
}

static const struct remark *find_finding(const struct verdict *verdict, const char *kind)
{
    FOR_EACH (finding, verdict->findings)
        if (same(finding->kind, kind))
            return finding;
    return NULL;
}

static void add_findings(struct page *page, const struct verdict *verdict)
{
    const struct remark *outcome = find_finding(verdict, "outcome");

    page_add(page, "outcome",
             outcome ? outcome->message
                     : format("%s (%s)", outcome_names[verdict->outcome], verdict->outcome_detail),
             NULL);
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

static const char *cause_text(const struct evidence *evidence)
{
    const struct site *last = run_last_fault(evidence->run, NULL);
    uint64_t count = run_faults_fired(evidence->run);
    uint64_t cap = evidence->plan->memory.cap.bytes;
    const char *under = cap ? format(" under a cap of %s", format_cap(cap)) : "";

    if (evidence->plan->memory.changes.count)
        under = " under a changing cap";
    if (!last)
        return *under ? format("with nothing refused%s", under) : "with no fault injected";

    bool is_allocation = last->class <= CLASS_PINNED || refusal_count(last->refusals);
    const char *noun = is_allocation ? "failed allocation" : "failed call";
    return format("after %s%s", count == 1 ? format("a %s", noun) : format_count(count, noun),
                  under);
}

static const char *headline(const struct report *report)
{
    const struct verdict *verdict = &report->verdict;
    const struct run *run = report->evidence.run;
    text_list kinds_found = {0};

    if (verdict->result == RESULT_INCONCLUSIVE)
        return run ? "INCONCLUSIVE  the run proves nothing"
                   : "INCONCLUSIVE  stopped after the baseline";

    bool untroubled = verdict->outcome == OUTCOME_RECOVERED && !run_faults_fired(run);
    if (verdict->result == RESULT_PASS)
        return format("PASS  %s %s", untroubled ? "finished" : outcome_names[verdict->outcome],
                      cause_text(&report->evidence));
    FOR_EACH (finding, verdict->findings)
        add_once(&kinds_found,
                 same(finding->kind, "outcome") ? outcome_names[verdict->outcome] : finding->kind);
    return format("FAIL  %s %s", join(&kinds_found, " and "), cause_text(&report->evidence));
}

void report_print(const struct report *report, FILE *stream)
{
    const struct verdict *verdict = &report->verdict;
    const struct run *run = report->evidence.run;
    bool is_profile = run && report->evidence.plan->profile;
    struct page page = {.names_processes = run && run_cuda_processes(run) > 1};
    report_list reports = {0};

    PUSH(reports, report);
    if (run) {
        add_faults(&page, run);
        add_findings(&page, verdict);
    }
    if (is_profile)
        sites_add_totals(&page, run);
    add_notes(&page, verdict, is_profile);
    rows_add_caveats(&page, &reports);
    if (verdict->result == RESULT_FAIL)
        page_add(&page, "replay", report->replay_command, NULL);
    rows_print_headline(headline(report), &reports, stream);
    page_print(&page, stream);
    if (is_profile)
        sites_print(&report->evidence, stream);
}
