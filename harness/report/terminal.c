/* The report for a person: one line for the verdict, and one for each fact behind it. */
#include <string.h>

#include "common/calls/statuses.h"
#include "harness/report/page.h"
#include "harness/report/report.h"
#include "harness/verdict/faults.h"

enum {
    HEADLINE_WIDTH = 68,
    SHOWN_FAULTS = 6,
    SHOWN_NOTES = 10,
};

static const char *fault_text(const struct site *site)
{
    const struct status *status = status_by_code(site->faults.status);
    const char *call = site_call_name(site);

    if (site->faults.size)
        call = format("%s(%s)", call, format_size(site->faults.size));

    const char *text = format("%s -> %s", call, status ? status->text : "error");
    return site->faults.count > 1 ? format("%s, %" PRIu64 " times", text, site->faults.count)
                                  : text;
}

static void add_faults(struct page *page, const struct run *run)
{
    fault_list faults = run_faults(run);

    for (size_t i = 0; i < faults.count && i < SHOWN_FAULTS; i++) {
        const struct fault *fault = &faults.items[i];
        page_add(page, "fault", page_in_process(page, fault_text(fault->site), fault->process),
                 &fault->site->stack);
    }
    if (faults.count > SHOWN_FAULTS)
        page_add(page, "fault",
                 format("and at %s", format_count(faults.count - SHOWN_FAULTS, "other site")),
                 NULL);
}

static void add_remark(struct page *page, const struct remark *remark)
{
    page_add(page, remark->kind, page_in_process(page, remark->message, remark->process),
             remark->stack);
    FOR_EACH (related, remark->related)
        page_add(page, "", format("  %s at", related->role), related->stack);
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
            add_remark(page, finding);
}

static void add_notes(struct page *page, const struct verdict *verdict)
{
    size_t leftovers = 0;

    FOR_EACH (note, verdict->notes) {
        leftovers += same(note->kind, "leftover");
        if (!same(note->kind, "leftover") || leftovers <= SHOWN_NOTES)
            add_remark(page, note);
    }
    if (leftovers > SHOWN_NOTES)
        page_add(page, "leftover",
                 format("and at %s", format_count(leftovers - SHOWN_NOTES, "other site")), NULL);
}

static const char *cause_text(const struct run *run)
{
    const struct site *last = run_last_fault(run, NULL);
    uint64_t count = run_faults_fired(run);

    if (!last)
        return "with no fault injected";

    const char *noun = last->class <= CLASS_PINNED ? "failed allocation" : "failed call";
    return format("after %s", count == 1 ? format("a %s", noun) : format_count(count, noun));
}

static const char *headline(const struct report *report)
{
    const struct verdict *verdict = &report->verdict;
    const struct run *run = report->evidence.run;
    text_list kinds_found = {0};

    if (verdict->result == RESULT_INCONCLUSIVE)
        return run ? "INCONCLUSIVE  the run proves nothing"
                   : "INCONCLUSIVE  stopped after the baseline";
    if (verdict->result == RESULT_PASS)
        return format("PASS  %s %s", outcome_names[verdict->outcome], cause_text(run));
    FOR_EACH (finding, verdict->findings)
        add_once(&kinds_found,
                 same(finding->kind, "outcome") ? outcome_names[verdict->outcome] : finding->kind);
    return format("FAIL  %s %s", join(&kinds_found, " and "), cause_text(run));
}

static const char *setting_text(const struct evidence *evidence)
{
    const struct run *run = evidence->run ? evidence->run : evidence->baseline;
    const char *device = evidence->plan->backend == BACKEND_SIM ? "simulated device" : run->device;
    const char *time = format_duration(run->duration);

    if (starts_with(device, "NVIDIA "))
        device += strlen("NVIDIA ");
    return device ? format("%s, %s", device, time) : time;
}

void report_print(const struct report *report, FILE *stream)
{
    const struct verdict *verdict = &report->verdict;
    const struct run *run = report->evidence.run;
    struct page page = {.names_processes = run && run_cuda_processes(run) > 1};

    if (run) {
        add_faults(&page, run);
        add_findings(&page, verdict);
    }
    add_notes(&page, verdict);
    FOR_EACH (doubt, verdict->doubts)
        page_add(&page, verdict->result == RESULT_INCONCLUSIVE ? "because" : "also", *doubt, NULL);
    FOR_EACH (item, verdict->unchecked)
        page_add(&page, "unchecked", *item, NULL);
    if (verdict->result == RESULT_FAIL)
        page_add(&page, "replay", report->replay_command, NULL);
    fprintf(stream, "%-*s  %s\n", HEADLINE_WIDTH, headline(report),
            setting_text(&report->evidence));
    page_print(&page, stream);
}
