/* The report for a person: one line for the verdict, and one for each fact behind it. */
#include <ctype.h>
#include <string.h>

#include "common/calls/statuses.h"
#include "harness/report/report.h"
#include "harness/verdict/faults.h"

enum {
    HEADLINE_WIDTH = 68,
    TEXT_WIDTH = 38,
    LONGEST_NAME = 32,
    SHOWN_FRAMES = 4,
    SHOWN_FAULTS = 6,
    SHOWN_NOTES = 10,
};

struct row {
    const char *label, *text;
    const struct stack *stack;
};

struct page {
    LIST(struct row) rows;
    bool names_processes;
};

/* Template libraries put many frames between the call and the program's own line. */
static bool is_plumbing(const struct frame *frame)
{
    return frame_is_system(frame) || same(frame->function, "_start") ||
           (frame->file && (strstr(frame->file, "/include/c++/") || strstr(frame->file, "/cccl/") ||
                            strstr(frame->file, "/include/thrust/")));
}

/* The class and the function are enough to know a place by; the JSON report has the whole name. */
static const char *short_name(const char *function)
{
    const char *start = function;
    const char *last = function;

    for (const char *scope = function; (scope = strstr(scope, "::")); scope += 2) {
        start = last;
        last = scope + 2;
    }
    return strlen(function) > LONGEST_NAME ? start : function;
}

static const char *frame_text(const struct frame *frame)
{
    if (!frame->function)
        return frame->module ? file_name(frame->module) : "?";
    return format("%s  %s", short_name(frame->function),
                  frame->file ? frame_place(frame) : file_name(frame->module));
}

static const char *stack_text(const struct stack *stack)
{
    text_list parts = {0};

    FOR_EACH (frame, stack->frames) {
        bool first = frame == stack->frames.items;
        const char *text = first && !frame->function ? frame_place(frame) : frame_text(frame);

        if (!first && (is_plumbing(frame) || same(frame_text(frame - 1), text)))
            continue;
        PUSH(parts, parts.count == SHOWN_FRAMES ? "..." : text);
        if (parts.count > SHOWN_FRAMES)
            break;
    }
    return join(&parts, " < ");
}

static void add_row(struct page *page, const char *label, const char *text,
                    const struct stack *stack)
{
    PUSH(page->rows, (struct row){label, text, stack});
}

static const char *in_process(const struct page *page, const char *text,
                              const struct process *process)
{
    return page->names_processes && process ? format("%s [%s]", text, process_label(process))
                                            : text;
}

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
        add_row(page, "fault", in_process(page, fault_text(fault->site), fault->process),
                &fault->site->stack);
    }
    if (faults.count > SHOWN_FAULTS)
        add_row(page, "fault",
                format("and at %s", format_count(faults.count - SHOWN_FAULTS, "other site")), NULL);
}

static void add_remark(struct page *page, const struct remark *remark)
{
    add_row(page, remark->kind, in_process(page, remark->message, remark->process), remark->stack);
    FOR_EACH (related, remark->related)
        add_row(page, "", format("  %s at", related->role), related->stack);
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

    add_row(page, "outcome",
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
        add_row(page, "leftover",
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

/* Messages quote the program's output, which may hold escape sequences. */
static const char *printable(const char *text)
{
    char *copy = format("%s", valid_utf8(text));

    for (char *c = copy; *c; c++)
        if (iscntrl((unsigned char)*c))
            *c = *c == '\t' ? ' ' : '?';
    return copy;
}

static void print_rows(const struct page *page, FILE *stream)
{
    int width = 0;

    FOR_EACH (row, page->rows)
        width = (int)strlen(row->label) > width ? (int)strlen(row->label) : width;
    FOR_EACH (row, page->rows) {
        const char *text = same(row->label, "replay") ? row->text : printable(row->text);

        fprintf(stream, "  %-*s  ", width, row->label);
        if (!row->stack)
            fprintf(stream, "%s\n", text);
        else if (strlen(text) <= TEXT_WIDTH)
            fprintf(stream, "%-*s  %s\n", TEXT_WIDTH, text, stack_text(row->stack));
        else
            fprintf(stream, "%s\n%*s%s\n", text, width + TEXT_WIDTH + 6, "",
                    stack_text(row->stack));
    }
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
        add_row(&page, verdict->result == RESULT_INCONCLUSIVE ? "because" : "also", *doubt, NULL);
    FOR_EACH (item, verdict->unchecked)
        add_row(&page, "unchecked", *item, NULL);
    if (verdict->result == RESULT_FAIL)
        add_row(&page, "replay", report->replay_command, NULL);
    fprintf(stream, "%-*s  %s\n", HEADLINE_WIDTH, headline(report),
            setting_text(&report->evidence));
    print_rows(&page, stream);
}
